import cv2
import numpy as np
import pytest

from station.workflows.smear.texture import mrsar

DISC = cv2.circle(np.zeros((90, 90), np.uint8), (45, 45), 40, 1, -1) > 0


def noise(seed):
    return np.random.default_rng(seed).standard_normal((90, 90), np.float32)


def test_white_noise_has_no_weights_and_leaves_its_own_spread():
    mean, covariance = mrsar(50 + 3 * noise(0), DISC)
    assert mean.reshape(3, 5)[:, :4] == pytest.approx(0, abs=0.06)
    assert mean.reshape(3, 5)[:, 4] == pytest.approx(3, rel=0.06)
    assert covariance.shape == (15, 15)
    assert np.linalg.eigvalsh(covariance).min() > -1e-9


def test_horizontal_stripes_are_predicted_from_left_and_right():
    mean, _ = mrsar(10 * noise(0)[:, :1] + 0.1 * noise(1), DISC)
    assert mean.reshape(3, 5)[:, :4] == pytest.approx(np.tile([0.5, 0, 0, 0], (3, 1)), abs=0.03)


def test_nothing_outside_the_mask_leaks_in():
    assert mrsar(noise(0), DISC)[0] == pytest.approx(mrsar(np.where(DISC, noise(0), 99), DISC)[0])


def test_a_speck_gives_finite_values():
    assert all(np.isfinite(part).all() for part in mrsar(np.ones((1, 2), np.float32), np.ones((1, 2), bool)))
