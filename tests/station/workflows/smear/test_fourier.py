import numpy as np
import pytest

from station.workflows.smear.fourier import half_turned, invariants, rebuilt

ANGLES = np.linspace(0, 2 * np.pi, 400, endpoint=False)


def as_points(curve):
    return np.column_stack([curve.real, curve.imag])


def blob(random):
    waves = sum(random.normal(0, 0.05) * np.cos(order * ANGLES + random.uniform(0, 7)) for order in (3, 4, 5))
    return (1 + waves) * (40 * np.cos(ANGLES) + 25j * np.sin(ANGLES))


def distance(first, second):
    first, second = invariants(as_points(first))[0], invariants(as_points(second))[0]
    return min(np.linalg.norm(first - second), np.linalg.norm(first - half_turned(second)))


def test_a_circle_is_its_first_harmonic():
    coefficients, placement = invariants(as_points(5 + 7j + 3 * np.exp(1j * ANGLES)))
    assert coefficients == pytest.approx([1, 0, 0, 1] + [0] * 36, abs=1e-3)
    assert placement[:3] == pytest.approx([5, 7, 3], abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_position_size_turn_start_and_direction_do_not_matter(seed):
    random = np.random.default_rng(seed)
    shape = blob(random)
    moved = (
        np.roll(shape, random.integers(400)) * random.uniform(0.2, 5) * np.exp(1j * random.uniform(0, 7)) + 90
    )
    assert distance(shape, moved) < 0.003
    assert distance(shape, moved[::-1]) < 0.003
    assert distance(shape, blob(random)) > 0.02


def test_a_circular_first_harmonic_turns_to_the_furthest_point():
    trefoil = (1 + 0.2 * np.cos(3 * ANGLES)) * np.exp(1j * ANGLES)
    assert distance(trefoil, np.roll(trefoil, 57) * np.exp(0.8j)) < 0.02


def test_phase_tells_apart_shapes_of_equal_amplitudes():
    ellipse = 40 * np.cos(ANGLES) + 25j * np.sin(ANGLES)
    assert distance(ellipse + 4 * np.exp(4j * ANGLES), ellipse + 4j * np.exp(4j * ANGLES)) > 0.08


def test_the_rebuilt_outline_lies_on_the_original():
    shape = as_points(blob(np.random.default_rng(0)) * np.exp(2j) + 300 + 100j)
    gaps = np.linalg.norm(rebuilt(*invariants(shape))[:, None] - shape, axis=2).min(axis=1)
    assert gaps.max() < 1
