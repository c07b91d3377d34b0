import cv2
import numpy as np
import pytest

from station.workflows.tissue import instances
from station.workflows.tissue.painting import paint


def maps_of(discs, shape=(48, 64), sharpness=4):
    """What a perfect network would say of discs (x, y, radius)."""
    y, x = np.indices(shape)
    discs = np.array(discs, float)
    depths = np.stack([radius - np.hypot(x - across, y - down) for across, down, radius in discs])
    nearest = discs[depths.argmax(0)]
    return np.dstack([sharpness * depths.max(0), nearest[..., 0] - x, nearest[..., 1] - y]).astype(np.float32)


def painted(maps, zoom):
    nuclei = instances.find_nuclei(maps)
    canvas = np.zeros((round(maps.shape[0] * zoom), round(maps.shape[1] * zoom)), np.int32)
    shift = (1 / zoom - 1) / 2
    placement = np.array([[1 / zoom, 0, shift], [0, 1 / zoom, shift]])
    return canvas, paint(maps, nuclei, np.arange(len(nuclei.areas)), placement, canvas, 0)


def test_touching_nuclei_part_midway_between_their_centres():
    nuclei = instances.find_nuclei(maps_of([(20, 20, 8), (31, 20, 8)]))
    assert nuclei.centres.tolist() == [[19, 20], [32, 20]]
    assert nuclei.boxes.tolist() == [[13, 13, 25, 27], [26, 13, 38, 27]]
    assert nuclei.areas.tolist() == np.bincount(nuclei.labels.ravel())[1:].tolist()


def test_scattered_votes_still_make_one_nucleus():
    maps = maps_of([(30, 24, 10)])
    maps[..., 1:] += np.random.default_rng(0).normal(0, 1.5, maps[..., 1:].shape)
    assert np.array_equal(instances.find_nuclei(maps).labels, maps[..., 0] > 0)


def test_votes_beyond_the_border_stay_inside():
    nuclei = instances.find_nuclei(maps_of([(-3, -3, 12), (66, 50, 12)]))
    assert nuclei.centres.tolist() == [[3, 3], [60, 44]]


@pytest.mark.parametrize(("radius", "sharpness"), [(1.5, 4), (8, 0.05)], ids=["speck", "doubtful"])
def test_specks_and_doubtful_patches_are_dropped(radius, sharpness):
    assert not instances.find_nuclei(maps_of([(20, 20, radius)], sharpness=sharpness)).labels.any()


@pytest.mark.parametrize("zoom", [2, 3.25, 8])
def test_a_finer_canvas_gets_the_true_disc(zoom):
    canvas, _ = painted(maps_of([(20.3, 21.6, 6.4)]), zoom)
    y, x = (np.array(np.nonzero(canvas)) + 0.5) / zoom - 0.5
    assert len(x) / zoom**2 == pytest.approx(np.pi * 6.4**2, rel=0.02)
    assert (x.mean(), y.mean()) == pytest.approx((20.3, 21.6), abs=0.1)
    assert np.hypot(x - 20.3, y - 21.6).max() <= 6.4


def test_the_same_grid_gets_the_same_labels():
    maps = maps_of([(20, 20, 8), (31, 20, 8), (62, 45, 6)])
    assert np.array_equal(painted(maps, 1)[0], instances.find_nuclei(maps).labels)


def test_a_nucleus_between_the_pixels_of_a_coarse_canvas_leaves_no_gap_in_the_ids():
    canvas, drawn = painted(maps_of([(15.5, 15.5, 3), (39.5, 23.5, 5)]), 1 / 16)
    assert drawn.tolist() == [1]
    assert canvas.max() == 1


def test_pooling_is_the_mean_over_each_nucleus_sorted_within_each_four_turns():
    nuclei = instances.find_nuclei(maps_of([(20, 20, 8), (31, 20, 8)]))
    activations = np.random.default_rng(0).random((12, 16, 8), np.float32)
    by_pixel = activations.repeat(4, 0).repeat(4, 1)
    expected = [np.sort(by_pixel[nuclei.labels == label].mean(0).reshape(2, 4)).ravel() for label in (1, 2)]
    np.testing.assert_allclose(instances.pool(nuclei, activations), expected, rtol=1e-5)


def test_a_large_nucleus_whose_votes_part_in_two_is_still_one(monkeypatch):
    peaks = [(24, 24), (36, 24)]
    maps, (y, x) = maps_of([(30, 24, 14)]), np.indices((48, 64))
    nearest = np.array(peaks)[np.argmin([np.hypot(x - across, y - down) for across, down in peaks], 0)]
    targets = cv2.GaussianBlur(nearest.astype(np.float32), (0, 0), 2.5)  # as a network in doubt gives them
    maps[..., 1:] = targets - np.dstack([x, y])
    nuclei = instances.find_nuclei(maps)
    assert np.array_equal(nuclei.labels, maps[..., 0] > 0)
    assert (nuclei.centres.tolist(), nuclei.boxes.tolist()) == ([[30, 24]], [[17, 11, 43, 37]])
    monkeypatch.setattr(instances, "wholes", lambda labels, maps, sums: np.arange(len(sums)))
    assert len(instances.find_nuclei(maps).areas) == len(peaks)
