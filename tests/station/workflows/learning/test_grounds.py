"""Thresholds, familiarity and the chance gate's advice."""

import numpy as np
import pytest

from station.workflows.learning.familiarity import fit_familiarity
from station.workflows.learning.metrics import errors_by_share
from station.workflows.learning.threshold import LOWEST, NEVER, safe_threshold, tempered


def answers(random, count, boast):
    """Two classes, by a model whose log odds are `boast` times what they should be."""
    truth = random.integers(2, size=count)
    odds = boast * 2.4 * random.normal(1.2 * (2 * truth - 1))
    second = 1 / (1 + np.exp(-odds))
    return np.column_stack([1 - second, second]), truth


@pytest.mark.parametrize("boast", [1, 4])
def test_above_the_threshold_new_answers_are_wrong_at_most_one_time_in_twenty(boast):
    random, errors, shares = np.random.default_rng(0), [], []
    for _ in range(30):
        threshold = safe_threshold(*answers(random, 200, boast), np.arange(200))
        scores, truth = answers(random, 2000, boast)
        sure = scores.max(1) >= threshold
        errors.append((scores.argmax(1) != truth)[sure].mean())
        shares.append(sure.mean())
    assert np.mean(errors) < 0.055 and np.mean(shares) > 0.6


def test_a_model_that_is_sure_and_wrong_never_suggests_and_a_perfect_one_still_needs_a_lead():
    scores, truth = np.tile([0.999, 0.001], (20, 1)), np.arange(20) % 2
    assert safe_threshold(scores, truth, np.arange(20)) == NEVER
    assert safe_threshold(scores, np.zeros(20, int), np.arange(20)) == LOWEST


def test_one_patients_many_right_fields_do_not_hide_anothers_wrong_one():
    scores, truth = np.tile([0.99, 0.01], (101, 1)), np.append(np.zeros(100, int), 1)
    assert safe_threshold(scores, truth, np.arange(101)) == LOWEST
    assert safe_threshold(scores, truth, np.arange(101) // 10) == NEVER


def test_no_probability_is_surer_than_the_patients_support():
    found = tempered(np.array([[1.0, 0], [0, 1], [0.5, 0.5]]), np.array([98, 3]))
    np.testing.assert_allclose(found, [[0.99, 0.01], [0.2, 0.8], [0.5, 0.5]])


def test_errors_by_share_answers_the_surest_first_and_ties_together():
    sure = np.array([0.6, 0.9, 0.9, 0.99])
    found = errors_by_share(np.array([1, 0, 1, 0]), np.column_stack([sure, 1 - sure]), cases=5)
    assert found == [(0.2, 0), (0.6, 1 / 3), (0.8, 0.5)]


def test_a_point_is_strange_where_figures_that_always_move_together_part():
    random = np.random.default_rng(0)

    def own_kind(count):
        return (random.normal(size=(count, 1)) + random.normal(0, 0.1, (count, 20))).astype(np.float32)

    patients = np.arange(300) // 3
    known = fit_familiarity(own_kind(300), patients, patients % 10)
    assert (known.strangeness(own_kind(500)) <= 1).mean() > 0.8
    assert (known.strangeness(random.normal(0, 0.7, (500, 20)).astype(np.float32)) > 1).all()
