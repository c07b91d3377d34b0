"""Figures of merit in which cases carry weights, so that resampling patients is only a change of weights."""

import numpy as np

RESAMPLES = 1000
_CALIBRATION_BINS = 5
_CURVE_POINTS = 200


def patient_resamples(patients: np.ndarray, seed: int = 0) -> np.ndarray:
    """(1 + RESAMPLES, n) case weights: all ones, then how often a bootstrap drew each case's patient."""
    count = patients.max() + 1
    random = np.random.default_rng(seed)
    drawn = [np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES)]
    return np.array([np.ones(count), *drawn], np.float32)[:, patients]


def confusions(truth: np.ndarray, found: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
    """(r, count, count + 1) tables from (r, n) weights. In `found`, the code `count` is no decision."""
    cells = truth * (count + 1) + found
    return np.array([np.bincount(cells, row, count * (count + 1)) for row in weights]).reshape(
        len(weights), count, count + 1
    )


def sensitivities(tables: np.ndarray) -> np.ndarray:
    """(r, classes); undefined for a class without cases."""
    return _ratio(tables.diagonal(axis1=1, axis2=2), tables.sum(2))


def specificities(tables: np.ndarray) -> np.ndarray:
    false_alarms = tables.sum(1)[:, :-1] - tables.diagonal(axis1=1, axis2=2)
    return 1 - _ratio(false_alarms, tables.sum((1, 2))[:, None] - tables.sum(2))


def accuracies(tables: np.ndarray) -> np.ndarray:
    return tables.trace(axis1=1, axis2=2) / tables.sum((1, 2))


def kappas(tables: np.ndarray) -> np.ndarray:
    """Cohen's, unweighted."""
    expected = (tables.sum(2) * tables.sum(1)[:, :-1]).sum(1) / tables.sum((1, 2)) ** 2
    return _ratio(accuracies(tables) - expected, 1 - expected)


def areas_under_roc(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(r,): the chance that a positive case outscores a negative one, a tie counting half."""
    negatives = np.flatnonzero(~positive)
    negatives = negatives[np.argsort(scores[negatives])]
    below = np.zeros((len(weights), len(negatives) + 1), weights.dtype)
    np.cumsum(weights[:, negatives], 1, out=below[:, 1:])
    beaten = below[:, np.searchsorted(scores[negatives], scores[positive], "left")]
    beaten += below[:, np.searchsorted(scores[negatives], scores[positive], "right")]
    of_positives = weights[:, positive]
    wins = np.einsum("rn,rn->r", beaten, of_positives, dtype=float) / 2
    return _ratio(wins, of_positives.sum(1, dtype=float) * below[:, -1])


def calibration(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A row for each filled bin of the highest probability: its mean, how often it was right, cases, weight.

    Every class weighs the same.
    """
    weights = 1 / np.bincount(truth)[truth]
    stated, right, chance = scores.max(1), scores.argmax(1) == truth, 1 / scores.shape[1]
    bins = np.clip((stated - chance) / (1 - chance) * _CALIBRATION_BINS, 0, _CALIBRATION_BINS - 1).astype(int)
    _, bins, cases = np.unique(bins, return_inverse=True, return_counts=True)
    totals = np.bincount(bins, weights)
    return np.column_stack(
        [*(np.bincount(bins, weights * each) / totals for each in (stated, right)), cases, totals]
    )


def calibration_error(truth: np.ndarray, scores: np.ndarray) -> float:
    """The mean gap between the highest probability and how often it was right."""
    stated, right, _, weights = calibration(truth, scores).T
    return float(np.average(np.abs(stated - right), weights=weights))


def errors_by_share(truth: np.ndarray, scores: np.ndarray, cases: int) -> list[tuple[float, float]]:
    """The share of `cases` answered, surest first, and the share of the answers that are wrong."""
    order = np.argsort(-scores.max(1), kind="stable")
    sure, wrong = scores.max(1)[order], (scores.argmax(1) != truth)[order].cumsum()
    ends = np.flatnonzero(np.diff(sure, append=-1))  # equally sure cases are answered together
    ends = ends[:: -1 - len(ends) // _CURVE_POINTS][::-1]
    return [((end + 1) / cases, int(wrong[end]) / (end + 1)) for end in ends.tolist()]


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)
