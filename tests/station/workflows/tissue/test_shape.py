import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.measure import regionprops

from station.workflows.tissue.shape import ellipses, outline_features, take_census
from station.workflows.tissue.surroundings import crowding, nearest_nuclei, polarity_loss


def drawn(inside, mpp, turn=0.0):
    """The labels of the shape where `inside(x, y)`, in µm from the middle of a 30 µm square."""
    y, x = (np.indices((round(30 / mpp),) * 2) + 0.3) * mpp - 15
    return inside(x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)).astype(np.int32)


def census_of(labels):
    return take_census(labels, np.zeros(labels.shape, np.uint8))


def outline_of(inside, mpp=0.25, turn=0.0):
    labels = drawn(inside, mpp, turn)
    return outline_features(labels, census_of(labels), mpp)[0]


def disc(x, y):
    return np.hypot(x, y) < 6


def notched(depth):
    return lambda x, y: disc(x, y) & (np.hypot(x - 8 + depth, y) > 2)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(arrays(np.int32, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.integers(0, 4)))
def test_census_of_any_labels_agrees_with_scikit_image(labels):
    grey = np.random.default_rng(0).integers(256, size=labels.shape, dtype=np.uint8)
    census, regions = take_census(labels, grey), regionprops(labels, grey)
    assert census.ids.tolist() == [region.label for region in regions]
    for row, region in enumerate(regions):
        top, left, bottom, right = region.bbox
        moments = region.moments_central / region.area
        assert census.boxes[row].tolist() == [left, top, right - left, bottom - top]
        assert census.area[row] == region.area
        assert census.grey[row] == pytest.approx(region.intensity_mean)
        assert census.centres[row] == pytest.approx(region.centroid[::-1])
        assert census.covariance[row] == pytest.approx(
            [moments[0, 2] + 1 / 12, moments[2, 0] + 1 / 12, moments[1, 1]], abs=1e-9
        )
    assert np.isfinite(outline_features(labels, census, 0.5)).all()


@pytest.mark.parametrize("mpp", [0.125, 0.25, 0.5])
def test_a_circle_is_round_and_convex_at_any_scale(mpp):
    roundness, concavity, variation = outline_of(disc, mpp)
    assert roundness == pytest.approx(1, abs=0.01)
    assert concavity < 0.02 and variation < 0.05


@pytest.mark.parametrize("turn", [0, 0.4, np.pi / 4])
def test_an_ellipse_agrees_with_arithmetic(turn):
    def ellipse(x, y):
        return np.hypot(x / 10, y / 5) < 1

    perimeter = np.pi * (3 * 15 - np.sqrt(35 * 25))  # Ramanujan
    assert outline_of(ellipse, turn=turn)[0] == pytest.approx(perimeter**2 / (4 * np.pi**2 * 50), rel=0.01)
    length, width, direction = ellipses(census_of(drawn(ellipse, 0.25, turn)))
    assert (length[0] * 0.25, width[0] * 0.25) == pytest.approx((20, 10), rel=0.01)
    assert np.angle(direction[0]) / 2 == pytest.approx(turn, abs=0.01)


def test_concavity_grows_with_a_notch_whatever_the_scale_or_turn():
    shallow, deep = outline_of(notched(1)), outline_of(notched(3))
    assert 0.1 < shallow[1] < deep[1] / 2
    assert 0.3 < shallow[2] < deep[2]
    for mpp, turn in [(0.125, 0), (0.25, 1), (0.5, 2)]:
        assert outline_of(notched(3), mpp, turn) == pytest.approx(deep, rel=0.2)


@pytest.mark.parametrize("count", [7, 300])
def test_nearest_nuclei_are_those_of_a_full_search(count):
    centres = np.random.default_rng(count).uniform(0, 500, (count, 2))
    distances = np.linalg.norm(centres - centres[:, None], axis=2)
    rows, found = nearest_nuclei(centres)
    assert (rows == np.argsort(distances)[:, 1:7]).all()
    assert found == pytest.approx(np.sort(distances)[:, 1:7])


def test_polarity_is_lost_as_nuclei_turn():
    random = np.random.default_rng(0)
    neighbours, _ = nearest_nuclei(random.uniform(0, 500, (300, 2)))
    losses = [
        polarity_loss(np.exp(2j * random.normal(1, turn, 300)), neighbours).mean() for turn in (0, 0.3, 3)
    ]
    assert losses[0] < 0.01 < 0.1 < losses[1] < 0.6 < losses[2]


def test_crowding_is_the_share_covered():
    y, x = np.indices((200, 300))
    labels = np.where((x % 10 < 5) & (y % 10 < 5), 1 + x // 10 + y // 10 * 30, 0).astype(np.int32)
    assert np.median(crowding(census_of(labels), 300, 200, 0.5)) == pytest.approx(0.25, abs=0.01)
