import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from station.workflows.learning.discriminant import Examples, fit_discriminant, probabilities, standardising
from station.workflows.learning.metrics import calibration_error

RIDGES = (0.3, 3.0)


def cases(seed, counts, gap, width=30):
    classes = np.repeat(range(len(counts)), counts)
    points = np.random.default_rng(seed).normal(size=(len(classes), width))
    points[:, :4] += gap / 2 * classes[:, None]
    return Examples(points, classes, np.arange(len(classes)), np.ones(len(classes)))


def test_without_a_ridge_it_ranks_classes_as_scikit_learn_does():
    training = cases(0, [60, 60, 60], 2, width=6)
    ours = fit_discriminant(training, training, [np.ones(6)], [0]).log_scores(training.points).argmax(1)
    assert (ours == LinearDiscriminantAnalysis().fit(*training[:2]).predict(training.points)).all()


@pytest.mark.parametrize("gap", [0, 1, 2.5])
def test_probabilities_hold_on_new_cases_even_from_a_lopsided_library(gap):
    training, new = cases(0, [240, 60], gap), cases(1, [3000, 3000], gap)
    scores = probabilities(fit_discriminant(training, training, [np.ones(30)], RIDGES).log_scores(new.points))
    assert calibration_error(new.classes, scores) < 0.06
    assert scores[:, 1].mean() == pytest.approx(0.5, abs=0.05)


def test_it_chooses_the_emphasis_that_holds_the_signal():
    training, telling = cases(0, [40, 40], 2), np.arange(30) < 4
    emphases = [1.0 * ~telling, 1.0 * telling, np.ones(30)]
    assert fit_discriminant(training, training, emphases, RIDGES).emphasis is emphases[1]


def test_contributions_add_up_to_the_log_odds():
    training = cases(0, [20, 20, 20], 2)
    fitted = fit_discriminant(training, training, [np.ones(30)], RIDGES)
    scores = fitted.log_scores(training.points[:1])[0]
    assert fitted.contributions(training.points[0], 2, 0).sum() == pytest.approx(scores[2] - scores[0])


def test_rounding_in_a_constant_column_is_not_magnified():
    points = np.array([[0, 7.000001, 1], [0, 7, 3]], np.float32)
    centre, spread = standardising(points)
    assert ((points - centre) / spread)[0] == pytest.approx([0, 0, -1], abs=1e-5)
