import cv2
import numpy as np
import pytest
from scipy import stats
from skimage.feature import graycomatrix, graycoprops

from station.workflows.tissue.features import PAPER_COLUMNS
from station.workflows.tissue.shape import take_census
from station.workflows.tissue.texture import texture_features

NAMES = [feature.name for feature in PAPER_COLUMNS[4:]]


def nucleus(seed, grain=1.2, side=40):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(side, side)), (0, 0), grain)
    y, x = np.indices(noise.shape) / side - 0.5
    return (110 + 25 * noise / noise.std()).astype(np.uint8), (np.hypot(x / 0.45, y / 0.3) < 1).astype(
        np.int32
    )


def texture_of(grey, labels, step=1):
    return dict(zip(NAMES, texture_features(grey, labels, take_census(labels, grey), step)[0], strict=True))


def matrix_by_scikit_image(grey, labels, distance):
    levels = np.zeros(grey.shape, np.uint8)  # 0 is outside, and is then cut from the matrix
    levels[labels > 0] = 1 + 16 * (stats.rankdata(grey[labels > 0]) - 0.5) // labels.sum()
    counts = [
        graycomatrix(levels, [distance * (2**0.5 if k % 2 else 1)], [k * np.pi / 4], 17, symmetric=True)[
            1:, 1:
        ]
        for k in range(4)
    ]
    return np.mean([each / each.sum() for each in counts], 0)


def entropy(p):
    return stats.entropy(p.ravel())


@pytest.mark.parametrize("distance", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_haralick_features_agree_with_scikit_image_and_their_definitions(seed, distance):
    grey, labels = nucleus(seed, grain=0.5 + seed / 2)
    matrix = matrix_by_scikit_image(grey, labels, distance)
    p, (i, j) = matrix[..., 0, 0], np.indices((16, 16))
    sums, differences = np.bincount((i + j).ravel(), p.ravel()), np.bincount(abs(i - j).ravel(), p.ravel())
    marginal = p.sum(1)
    independent = np.outer(marginal, marginal)
    theirs = {name: name for name in ("contrast", "correlation", "variance", "homogeneity", "entropy")}
    expected = {ours: graycoprops(matrix, name).item() for ours, name in (theirs | {"energy": "ASM"}).items()}
    expected |= {
        "sum_average": (p * (i + j)).sum(),
        "sum_variance": np.cov(np.arange(31), aweights=sums, ddof=0).item(),
        "sum_entropy": entropy(sums),
        "difference_variance": np.cov(np.arange(16), aweights=differences, ddof=0).item(),
        "difference_entropy": entropy(differences),
        "information_correlation_1": (entropy(p) + (p * np.log(independent)).sum()) / entropy(marginal),
        "information_correlation_2": np.sqrt(1 - np.exp(-2 * (entropy(independent) - entropy(p)))),
    }
    found = texture_of(grey, labels)
    assert {name: found[f"{name}_d{distance}"] for name in expected} == pytest.approx(
        expected, rel=1e-3, abs=1e-5
    )
    q = (p / marginal[:, None]) @ (p / marginal).T
    second = np.sort(np.linalg.eigvals(q).real)[-2]
    assert found[f"maximal_correlation_d{distance}"] == pytest.approx(second**0.5, rel=0.02)


def test_histogram_moments_are_of_the_grey_before_equalising():
    grey, labels = nucleus(0)
    inside = grey[labels > 0].astype(float)
    expected = [inside.mean(), inside.var(), stats.skew(inside), stats.kurtosis(inside, fisher=False)]
    assert [*texture_of(grey, labels).values()][:4] == pytest.approx(expected, rel=1e-5)


def test_the_background_does_not_leak_in():
    grey, labels = nucleus(0)
    assert texture_of(np.where(labels > 0, grey, 255), labels) == texture_of(grey, labels)


def test_a_finer_camera_reads_the_same_texture():
    fine, labels = nucleus(0, grain=6, side=160)
    coarse = cv2.resize(fine, (40, 40), interpolation=cv2.INTER_AREA)
    ours, theirs = texture_of(fine, labels, 4), texture_of(coarse, nucleus(0)[1])
    for name in ("grey_mean", "grey_variance", "correlation_d1", "contrast_d3", "entropy_d1"):
        assert ours[name] == pytest.approx(theirs[name], rel=0.06)


@pytest.mark.parametrize("step", [0.17, 1, 5])
def test_flat_nuclei_and_specks_at_the_border_have_finite_features(step):
    labels = np.zeros((12, 12), np.int32)
    labels[0, 0], labels[6:, 6:], labels[3, :5] = 1, 2, 3
    grey = np.full(labels.shape, 90, np.uint8)
    features = texture_features(grey, labels, take_census(labels, grey), step)
    assert np.isfinite(features).all()
    assert features[1, :2].tolist() == [90, 0]
