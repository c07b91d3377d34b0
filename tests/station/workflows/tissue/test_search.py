import itertools

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from station.workflows.learning.discriminant import probabilities
from station.workflows.tissue.paper.bayes import fit_bayes, leave_one_out
from station.workflows.tissue.paper.feature_search import Subset, best_subsets, smallest_good_subset


def standardised(load):
    points, classes = load(return_X_y=True)
    return (points - points.mean(0)) / points.std(0), classes


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_bayes_agrees_with_scikit_learn(load):
    points, classes = standardised(load)
    columns = [1, 4, 6, 9]
    ours = probabilities(fit_bayes(points, classes, columns).log_scores(points))
    theirs = (
        QuadraticDiscriminantAnalysis().fit(points[:, columns], classes).predict_proba(points[:, columns])
    )
    assert ours == pytest.approx(theirs, abs=0.02)  # some versions divide by n - 1, and the paper by n
    assert (ours.argmax(1) == theirs.argmax(1)).mean() > 0.99


def test_leave_one_out_is_what_refitting_gives():
    points, classes = (each[::5] for each in standardised(load_wine))
    refitted = [
        fit_bayes(np.delete(points, row, 0), np.delete(classes, row), [1, 2, 4])
        .log_scores(points[[row]])
        .argmax()
        for row in range(len(points))
    ]
    assert refitted != fit_bayes(points, classes, [1, 2, 4]).log_scores(points).argmax(1).tolist()
    assert leave_one_out(points, classes, [1, 2, 4]).tolist() == refitted


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_the_search_finds_what_trying_every_subset_finds(load):
    points, classes = standardised(load)
    points = points[:, :9]
    for size, found in enumerate(best_subsets(points, classes), 2):
        errors = {
            columns: (leave_one_out(points, classes, columns) != classes).sum()
            for columns in itertools.combinations(range(9), size)
        }
        assert found.errors == errors[tuple(found.columns)] == min(errors.values())


def test_the_whole_search_on_the_breast_cancer_cases():
    points, classes = standardised(load_breast_cancer)
    for subset in best_subsets(points, classes):
        assert (leave_one_out(points, classes, subset.columns) != classes).sum() == subset.errors < 0.05 * 569


def test_constant_and_repeated_features_are_harmless():
    points, classes = standardised(load_wine)
    awkward = np.column_stack([np.zeros(len(points)), points[:, [6, 6, 9, 0]]])
    found = best_subsets(awkward, classes)
    assert found[1].errors <= (leave_one_out(points, classes, [6, 9, 0]) != classes).sum()
    assert np.isfinite(fit_bayes(awkward, classes, range(5)).log_scores(awkward)).all()


def test_a_larger_subset_must_gain_more_than_one_case():
    subsets = [Subset([*range(size)], errors) for size, errors in [(2, 20), (3, 15), (4, 11), (5, 10)]]
    assert len(smallest_good_subset(subsets).columns) == 4
