import numpy as np
import pytest

from station.errors import StationError
from station.workflows.tissue.simulated_slide import build


def areas_um2(slide):
    return np.bincount(slide.truth(0, 0, 512, 512, 0.5).ravel())[1:] * 0.25


def test_a_view_depends_only_on_its_place_and_seed():
    whole = build(None, 1).view(-100, -100, 500, 400, 0.5)
    assert (build(None, 1).view(-20, 30, 200, 100, 0.5) == whole[260:360, 160:360]).all()
    assert (build(None, 2).view(-100, -100, 500, 400, 0.5) != whole).mean() > 0.5


def test_tiles_meet_without_a_seam():
    steps = np.abs(np.diff(build(None, 1).view(0, 0, 512, 768, 0.5).astype(int), axis=1)).mean(axis=(0, 2))
    assert steps[255] < 1.5 * np.median(steps)


@pytest.mark.parametrize("mpp", [0.25, 0.5, 1.0])
def test_the_truth_marks_the_dark_nuclei(mpp):
    slide = build("low grade", 0)
    red, labels = slide.view(30, 40, 300, 300, mpp)[..., 0], slide.truth(30, 40, 300, 300, mpp)
    assert np.percentile(red[labels > 0], 90) < np.percentile(red[labels == 0], 10)
    assert (np.unique(labels) == np.arange(labels.max() + 1)).all()


def test_every_patient_has_tissue_at_the_origin_and_high_grade_is_larger_and_more_varied():
    low, high = (
        [areas_um2(build(label, seed)) for seed in range(5)] for label in ("low grade", "high grade")
    )
    assert min(map(len, low + high)) > 80
    assert max(map(np.mean, low)) < np.median([each.mean() for each in high])
    assert max(map(np.std, low)) < min(map(np.std, high))


def test_there_is_some_blank_glass():
    slide = build(None, 0)
    blank = [slide.view(step * 1000, 0, 32, 32, 0.5).min() > 230 for step in range(40)]
    assert 0 < np.mean(blank) < 0.4


def test_an_unknown_class_is_refused():
    with pytest.raises(StationError, match="low grade or high grade"):
        build("G2", 0)
