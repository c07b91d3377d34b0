"""The second workflow through the same processes."""

import pytest

from station.errors import StationError
from station.imaging.decode import read_picture
from station.imaging.encode import encode_png
from tests.running import Station, draw_field, until


@pytest.fixture(scope="module")
def smears(tmp_path_factory):
    with Station(tmp_path_factory.mktemp("home"), "workflow: smear\nvoice: {enabled: false}") as station:
        yield station.train_on_drawings("smear").start()


def test_a_cell_cut_by_one_field_and_whole_in_the_next_counts_once(smears, tmp_path):
    wide, mpp = draw_field(tmp_path / "wide.png", "MCL", workflow="smear", size=(1080, 540))
    smears.send("new_case", "whole")
    smears.capture(wide, mpp)
    boxes = smears.store.fields.measurements(smears.settled().fields[0].id).boxes
    x, _, width, _ = min(boxes.tolist(), key=lambda box: abs(box[0] - 600))
    edge, rgb = x + width * 4 // 5, read_picture(wide).rgb
    smears.send("new_case", "halves")
    for part in (rgb[:, :edge], rgb[:, edge - 300 :]):
        wide.write_bytes(encode_png(part))
        smears.capture(wide, mpp)
    view = smears.settled()
    assert view.tally(view.fields[0]).repeated
    assert view.assessment.count == len(boxes)


def test_a_person_reclassifies_a_cell_and_it_joins_the_library(smears, tmp_path):
    store = smears.store
    smears.send("new_case", "H-1")
    smears.capture(*draw_field(tmp_path / "field.png", "CLL", workflow="smear", size=(720, 540)))
    assert smears.settled().assessment.label == "CLL"
    with pytest.raises(StationError, match="choose a cell first"):
        smears.send("reclassify", "normal")
    smears.send("cell", "2")
    smears.send("similar", "shape, area")
    queried = smears.settled().assessment.queried
    assert (queried.object, queried.attributes) == (2, ("shape", "area"))
    before = store.models.active("smear", "default").cases
    smears.send("confirm", "NORMAL")
    until(lambda: store.models.active("smear", "default").cases == before + 1)
    assessment = smears.settled().assessment
    assert assessment.differential["normal"] == 1
    assert [(cell.object, cell.label) for cell in assessment.objects if cell.by_person] == [(2, "normal")]
    until(lambda: smears.send("sign", "CLL"))
    with pytest.raises(StationError, match="labelled cells"):
        smears.send("promote")


def test_a_section_in_a_smear_case_suggests_nothing(smears, tmp_path):
    smears.send("new_case", "H-2")
    smears.capture(*draw_field(tmp_path / "section.png"))
    assessment = smears.settled().assessment
    assert assessment.label is None and "tissue" in assessment.reason
