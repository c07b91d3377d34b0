"""Pictures in, measurements and suggestions out."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.support.packing import pack, unpack
from station.workflows.protocol import Field, Reference, Specimen
from station.workflows.registry import build_slide
from station.workflows.tissue.features import COLUMNS
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.workflow import build

GRADES = ("low grade", "high grade")


@pytest.fixture(scope="module", params=["default", "paper"])
def workflow(request):
    return build(TissueSettings(method=request.param))


@pytest.fixture(scope="module")
def frames():
    return [
        Frame(build_slide("tissue", GRADES[seed % 2], seed).view(0, 0, 448, 320, 0.5), 0.5)
        for seed in range(16)
    ]


def measured(workflow, frame, region=None):
    return workflow.measure(frame, unpack(pack(workflow.segment(frame, region)), workflow.objects_type))


def test_a_small_drawn_library_grades_new_patients(workflow, frames):
    fields = [Field(number, measured(workflow, frame)) for number, frame in enumerate(frames)]
    model = workflow.fit([Reference(f.id, GRADES[f.id % 2], str(f.id), [f]) for f in fields[:12]])
    model = unpack(pack(model), workflow.model_type)
    assessments = [workflow.assess(Specimen([field]), model) for field in fields[12:]]
    assert [each.label for each in assessments] == [*GRADES, *GRADES]
    for each in assessments:
        assert each.evidence[0].favours == each.label
        for item in each.evidence if workflow.method == "default" else []:
            assert item.favours == min(GRADES, key=lambda name: abs(item.ranges[name][1] - item.value))


def test_the_methods_are_never_mixed():
    default, paper = build(TissueSettings()), build(TissueSettings(method="paper"))
    assert default.version != paper.version
    assert len(paper.columns) == 36 and paper.columns == default.columns[:36]


def test_nuclei_cut_by_the_border_are_outlined_but_not_measured(workflow, frames):
    objects = workflow.segment(frames[0])
    labels, measurements = objects.labels, workflow.measure(frames[0], objects)
    cut = {*labels[[0, -1]].flat, *labels[:, [0, -1]].flat} - {0}
    assert cut and set(measurements.ids) == set(range(1, labels.max() + 1)) - cut
    assert measurements.values.shape == (len(measurements.ids), len(workflow.columns))
    assert measurements.values.dtype == np.float32 and np.isfinite(measurements.values).all()
    assert measurements.values[:, 0] == pytest.approx(np.bincount(labels.ravel())[measurements.ids] * 0.25)


def test_measurements_repeat_to_the_last_bit(workflow, frames):
    objects, ballast, results = workflow.segment(frames[0]), [], set()
    for size in range(1, 12):
        ballast.append(np.empty(size * 1237, np.uint8))  # moves the next buffers in memory
        results.add(pack(workflow.measure(frames[0], objects)))
    assert len(results) == 1


def test_a_region_confines_outlines_and_measurements(workflow, frames):
    region = Region(100, 60, 900, 200)
    labels, measurements = workflow.segment(frames[0], region).labels, measured(workflow, frames[0], region)
    assert labels.shape == (320, 448) and labels[region.slices].sum() == labels.sum()
    assert len(measurements.ids) > 20
    for number, (x, y, width, height) in zip(measurements.ids, measurements.boxes, strict=True):
        assert cv2.boundingRect((labels == number).view(np.uint8)) == (x, y, width, height)
        assert x > 100 and y > 60 and y + height < 260


def test_with_no_scale_larger_nuclei_stay_larger(workflow, frames):
    small = measured(workflow, replace(frames[0], mpp=None))
    large = measured(workflow, Frame(cv2.resize(frames[0].rgb, None, fx=1.4, fy=1.4)))
    assert small.mpp is None
    assert np.median(large.values[:, 0]) / np.median(small.values[:, 0]) == pytest.approx(1.96, rel=0.1)
    assert "area_px2" in workflow.assess(Specimen([Field(1, small)]), None).features


@pytest.mark.parametrize(("side", "mpp"), [(1, 0.5), (3, None), (200, 0.5), (200, 8)])
def test_a_picture_without_nuclei_gives_a_reason(workflow, side, mpp):
    measurements = measured(workflow, Frame(np.full((side, side, 3), 240, np.uint8), mpp))
    assessment = workflow.assess(Specimen([Field(1, measurements)]), None)
    assert measurements.values.shape == (0, len(workflow.columns))
    assert (assessment.count, assessment.label) == (0, None)
    assert ("too coarse" in assessment.reason) == (mpp == 8)


def test_drawn_high_grade_tissue_measures_as_a_pathologist_would_say(frames):
    workflow = build(TissueSettings())
    low, high = (
        workflow.assess(Specimen([Field(1, measured(workflow, f))]), None).features for f in frames[:2]
    )
    for name in ("area_um2", "area_p90_um2", "area_cv", "optical_density", "polarity_loss", "size_contrast"):
        assert high[name] > low[name], name


def test_drawn_lymphocytes_do_not_dilute_the_case(frames):
    workflow, rgb = build(TissueSettings()), frames[1].rgb.copy()
    rgb[:, 300:] = (235, 190, 215)
    plain = Frame(rgb.copy(), 0.5)
    for y, x in np.ndindex(16, 8):
        cv2.circle(rgb, (312 + 17 * x, 12 + 19 * y), 5, (40, 25, 90), -1, cv2.LINE_AA)
    before, after = (measured(workflow, frame) for frame in (plain, Frame(rgb, 0.5)))
    areas = [workflow.assess(Specimen([Field(1, m)]), None).features["area_um2"] for m in (before, after)]
    assert after.values[:, COLUMNS["area"]].mean() < 0.7 * areas[0]
    assert areas[1] == pytest.approx(areas[0], rel=0.05)


def test_grading_loads_no_heavy_library():
    modules = "station.workflows.tissue.workflow, station.workflows.learning.validation"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"cv2", "numba", "onnxruntime", "scipy", "skimage", "sklearn"} & set(loaded.split())
