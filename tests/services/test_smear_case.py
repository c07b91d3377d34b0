"""The second workflow through the same processes."""

import pytest

from station.errors import StationError
from station.imaging.decode import read_picture
from station.imaging.encode import encode_png
from tests.running import Station, draw_field


@pytest.fixture(scope="module")
def smears(tmp_path_factory):
    with Station(tmp_path_factory.mktemp("home"), "workflow: smear\nvoice: {enabled: false}") as station:
        yield station.start()


def test_a_cell_cut_by_one_field_and_whole_in_the_next_counts_once(smears, tmp_path):
    wide, mpp = draw_field(tmp_path / "wide.png", "MCL", workflow="smear", size=(1080, 540))
    smears.send("new_case", "whole")
    smears.capture(wide, mpp)
    boxes = smears.store.fields.measurements(smears.record().fields[0].id).boxes
    x, _, width, _ = min(boxes.tolist(), key=lambda box: abs(box[0] - 600))
    edge, rgb = x + width * 4 // 5, read_picture(wide).rgb
    smears.send("new_case", "halves")
    for part in (rgb[:, :edge], rgb[:, edge - 300 :]):
        wide.write_bytes(encode_png(part))
        smears.capture(wide, mpp)
    record = smears.record()
    assert record.fields[0].tally.repeated
    assert record.assessment.count == len(boxes)


def test_with_no_library_a_person_reviews_a_differential_and_signs_it(smears, tmp_path):
    smears.send("new_case", "H-1")
    smears.capture(*draw_field(tmp_path / "field.png", "normal", workflow="smear", size=(720, 540)))
    count = smears.record().assessment.count
    smears.send("cell", "2")
    smears.send("reclassify", "Blast")
    smears.send("enter", "wbc=8")
    record = smears.record()
    assert [flag.text for flag in record.flags] == ["1 blast", f"only {count} of 100 white cells"]
    assert record.suggestion.text == f"Differential of {count} leukocytes"
    assert record.assessment.quantities["blast_absolute"].value == pytest.approx(8 / count)

    smears.send("region", "0,0,30,30")  # round bare film: the station cannot name what it adds
    record = smears.record()
    assert len(record.assessment.objects) == count + 1
    assert [(cell.object, cell.label) for cell in record.assessment.objects if cell.by_person] == [
        (2, "blast")
    ]
    with pytest.raises(StationError, match="1 doubtful or flagged"):
        smears.send("sign", "blasts present")
    smears.send("cell", str(count + 1))
    smears.send("reclassify", "artefact")
    assert smears.record().assessment.count == count
    smears.send("sign", "blasts present")


def test_a_section_in_a_smear_case_suggests_nothing(smears, tmp_path):
    smears.send("new_case", "H-2")
    smears.capture(*draw_field(tmp_path / "section.png"))
    assessment = smears.record().assessment
    assert assessment.label is None and "tissue" in assessment.reason
