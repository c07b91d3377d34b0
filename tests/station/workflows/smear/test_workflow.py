"""Pictures through the real networks."""

import csv

import cv2
import numpy as np
import pytest

from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.protocol import Field, Reference, Specimen
from station.workflows.registry import build_slide
from station.workflows.smear import simulated_slide
from station.workflows.smear.cell_values import one_outline
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.workflow import build

DEFAULT, PAPER = build(SmearSettings()), build(SmearSettings(method="paper"))
both_methods = pytest.mark.parametrize("workflow", [DEFAULT, PAPER], ids=["default", "paper"])
SMEAR, VIEW = simulated_slide.build("MCL", 1), (0, 0, 720, 540, 0.2)  # whole blocks, so that no cell is cut
RGB, TRUTH = SMEAR.view(*VIEW), SMEAR.truth(*VIEW)


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def measured(workflow, rgb, mpp=None, region=None):
    frame = Frame(np.ascontiguousarray(rgb), mpp)
    objects = workflow.segment(frame, region)
    return objects, workflow.measure(frame, objects)


def round_cell(number, margin=14):
    x, y, width, height = cv2.boundingRect((number == TRUTH).view(np.uint8))
    return Region(x - margin, y - margin, width + 2 * margin, height + 2 * margin).clipped(720, 540)


def pictures(data, name, step):
    with (data / name / "index.csv").open() as table:
        rows = list(csv.DictReader(table))[::step]
    return [(cv2.imread(str(data / name / row["path"]), cv2.IMREAD_COLOR_RGB), row) for row in rows]


@both_methods
@pytest.mark.parametrize("mpp", [0.2, None])
def test_every_drawn_leukocyte_is_found_and_measured(workflow, mpp):
    objects, cells = measured(workflow, RGB, mpp)
    assert len(cells.ids) == objects.labels.max() == TRUTH.max()
    assert objects.working_mpp == pytest.approx(0.2, rel=0.15)
    assert dice(objects.parts == 2, SMEAR.parts(*VIEW) == 2) > 0.93
    assert np.array_equal(objects.parts > 0, objects.labels > 0)
    assert np.isfinite(cells.values).all()
    nucleus_px = np.bincount(objects.labels[objects.parts == 2])[1:]
    assert cells.values[:, 0] == pytest.approx(nucleus_px * (mpp or 1) ** 2)


def test_cells_are_numbered_as_a_page_is_read():
    steps = np.diff(measured(DEFAULT, RGB, 0.2)[1].centres, axis=0) * 0.2
    assert np.all((steps[:, 1] > -15) & ((steps[:, 0] > 0) | (steps[:, 1] > 0)))


def test_a_field_of_several_tiles_loses_no_cell_at_their_seams():
    view = 0, 0, 1440, 630, 0.4
    truth = SMEAR.truth(*view)
    labels = DEFAULT.segment(Frame(SMEAR.view(*view))).labels
    assert labels.max() == truth.max() == len(np.unique(labels[(truth > 0) & (labels > 0)]))


@both_methods
def test_a_rectangle_gives_its_own_cell_and_the_sketch_lies_on_the_nucleus(workflow):
    objects, cells = measured(workflow, RGB, 0.2, round_cell(2))
    assert (cells.ids.tolist(), cells.subject) == ([1], 1)
    assert dice(objects.labels == 1, TRUTH == 2) > 0.8
    sketch = cv2.fillPoly(np.zeros_like(objects.parts), [workflow.sketch(cells, 0).astype(np.int32)], 1)
    assert dice(sketch > 0, objects.parts == 2) > 0.95


@both_methods
@pytest.mark.parametrize("side", [64, 200, 1500])
def test_a_picture_of_one_cell_works_at_any_size(workflow, side):
    place = round_cell(2, margin=8).slices
    objects, cells = measured(workflow, cv2.resize(RGB[place], (side, side), interpolation=cv2.INTER_AREA))
    truth = cv2.resize(SMEAR.parts(*VIEW)[place], (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
    assert cells.subject == 1
    assert dice(objects.parts == 2, truth == 2) > 0.9


@both_methods
def test_a_rectangle_adds_a_cell_and_leaves_the_others_as_they_were(workflow):
    frame, bare = (
        Frame(RGB, 0.2),
        Region(
            *np.argwhere(cv2.erode(1 - (TRUTH > 0).view(np.uint8), np.ones((90, 90))))[0][::-1].tolist(),
            40,
            40,
        ),
    )
    before = workflow.segment(frame).labels
    assert np.array_equal(workflow.segment(frame, added=[round_cell(2), round_cell(2, 40)]).labels, before)
    after = workflow.segment(frame, added=[bare, bare])
    assert np.array_equal(after.labels[before > 0], before[before > 0])
    assert after.labels.max() == after.labels[bare.y + 20, bare.x + 20] == before.max() + 1
    result = workflow.assess(Specimen([Field(1, workflow.measure(frame, after))]), None)
    assert (result.objects[-1].label, result.objects[-1].review) == (
        "unidentified",
        "perhaps not a leukocyte",
    )


def test_the_simulated_smear_has_a_normal_differential_with_no_library():
    cells = measured(DEFAULT, simulated_slide.build("normal", 2).view(0, 0, 1440, 1260, 0.2), 0.2)[1]
    result = DEFAULT.assess(Specimen([Field(1, cells)]), None)
    assert cells.categories("type") == [cell.label for cell in result.objects]
    assert list(result.differential)[:2] == ["neutrophil", "lymphocyte"]
    assert {*result.differential} == {"neutrophil", "lymphocyte", "monocyte", "eosinophil"}
    assert [flag.name for flag in result.flags] == ["short_count"]


def test_a_whole_field_has_no_subject_in_a_library_of_patients():
    workflow = build(SmearSettings(library="patients"))
    assert measured(workflow, RGB, 0.2)[1].subject is None
    cells = measured(DEFAULT, RGB, 0.2)[1]
    assert cells.subject == 1 + np.hypot(*(cells.centres - (360, 270)).T).argmin()


def without_leukocytes():
    return np.where(cv2.dilate((TRUTH > 0).view(np.uint8), np.ones((5, 5)))[..., None], RGB.max((0, 1)), RGB)


@both_methods
@pytest.mark.parametrize(
    ("rgb", "mpp", "region", "words"),
    [
        (without_leukocytes(), None, None, "no leukocyte in view"),
        (without_leukocytes(), 0.2, Region(200, 200, 90, 90), "no leukocyte in the rectangle"),
        (RGB, 0.2, Region(0, 0, 1, 1), "no leukocyte in the rectangle"),
        (np.full_like(RGB, 230), None, None, "no leukocyte in view"),
        (np.zeros_like(RGB), 0.2, None, "no leukocyte in view"),
        (RGB[..., [1, 1, 1]], None, None, "grey"),
        ((RGB[..., [1, 1, 1]] * [1, 0.9, 0.7]).astype(np.uint8), None, None, "grey"),
        (build_slide("tissue").view(0, 0, 480, 360, 0.25), None, None, "tissue section"),
        (RGB[:1, :300], None, None, "too small"),
        (RGB, 0.05, None, "far too small for 0.05"),
        (RGB, 0.7, None, "far too large for 0.7"),
        (RGB, 4.0, None, "stronger objective"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_says_what_is_wrong_and_suggests_nothing(workflow, rgb, mpp, region, words):
    objects, cells = measured(workflow, rgb, mpp, region)
    assert words in objects.problem
    assert not objects.labels.any()
    assert workflow.assess(Specimen([Field(1, cells)]), None).reason == objects.problem


@both_methods
def test_a_rectangle_outside_the_picture_is_refused(workflow):
    with pytest.raises(StationError, match="outside"):
        workflow.segment(Frame(RGB), Region(900, 0, 50, 50))


def test_versions_differ_with_whatever_changes_measurements():
    others = [
        SmearSettings(method="paper", **{name: 2}) for name in ("colour_resolution", "spatial_resolution")
    ]
    others += [SmearSettings(library=library) for library in ("cells", "patients")]
    assert len({DEFAULT.version, PAPER.version, *(build(settings).version for settings in others)}) == 6


def test_a_nucleus_in_pieces_has_one_outline():
    mask = np.zeros((40, 90), bool)
    mask[5:25, 5:25] = mask[10:30, 35:55] = mask[15:35, 65:85] = True
    outline = one_outline(mask)
    assert (outline.min(axis=0), outline.max(axis=0)) == (pytest.approx([5, 5]), pytest.approx([84, 34]))
    assert np.hypot(*np.diff(outline, axis=0).T).max() < 1.5


def test_a_small_library_of_drawn_slides_names_a_fresh_one():
    def fields(label, seed):
        return [Field(seed, measured(DEFAULT, simulated_slide.build(label, seed).view(*VIEW), 0.2)[1])]

    labels = simulated_slide.CLASSES * 4
    model = DEFAULT.fit(
        [Reference(seed, label, str(seed), fields(label, seed)) for seed, label in enumerate(labels)]
    )
    for label in simulated_slide.CLASSES:
        assert DEFAULT.assess(Specimen(fields(label, 50) + fields(label, 51)), model).label == label


@pytest.mark.parametrize(("workflow", "least"), [(DEFAULT, 0.93), (PAPER, 0.7)], ids=["default", "paper"])
def test_nuclei_of_other_laboratories_are_outlined(data, workflow, least):
    scores = [
        dice(
            workflow.segment(Frame(rgb)).parts == 2,
            cv2.imread(str(data / "blood/zheng" / row["mask"]), 0) == 2,
        )
        for rgb, row in pictures(data, "blood/zheng", 6)
    ]
    assert np.mean(scores) > least


def test_real_cells_are_named_from_a_small_library(data):
    cells = [
        Reference(
            number,
            row["label"],
            str(number),
            [Field(number, (one := measured(DEFAULT, rgb)[1]).only(one.ids == one.subject))],
        )
        for number, (rgb, row) in enumerate(pictures(data, "blood/pbc", 25))
    ]
    model = DEFAULT.fit(cells[::2])
    assert (
        np.mean([DEFAULT.assess(Specimen(cell.fields), model).label == cell.label for cell in cells[1::2]])
        > 0.9
    )


@pytest.mark.parametrize(
    ("name", "step"), [("grading/bladder", 20), ("grading/colon-ebhi", 60), ("nuclei/monuseg", 6)]
)
def test_real_sections_are_refused(data, name, step):
    assert all(
        "tissue section" in DEFAULT.segment(Frame(rgb)).problem for rgb, _ in pictures(data, name, step)
    )
