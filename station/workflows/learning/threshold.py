"""How sure a model must be to suggest, and how sure it may claim to be."""

import numpy as np

MOST_WRONG = 0.05  # of suggestions
LOWEST = 0.7  # however few errors there were, since a small library shows few of them
NEVER = 2.0
_UNSEEN_ERRORS = 0.5  # added to those seen, so that no fewer than ten right patients can set a threshold


def safe_threshold(scores: np.ndarray, truth: np.ndarray, patients: np.ndarray) -> float:
    """The lowest probability above which at most MOST_WRONG of these held-out answers are wrong.

    Every patient weighs the same. A few patients may show few errors by luck, so where the probabilities
    themselves foretell more, the two estimates are averaged.
    """
    order = np.argsort(-scores.max(1), kind="stable")
    sure, wrong = scores.max(1)[order], (scores.argmax(1) != truth)[order]
    weights = 1 / np.bincount(patients)[patients[order]]
    answered = weights.cumsum()
    seen = ((weights * wrong).cumsum() + _UNSEEN_ERRORS) / (answered + _UNSEEN_ERRORS)
    foretold = (weights * (1 - sure)).cumsum() / answered
    errors = np.maximum(seen, (seen + foretold) / 2)
    following = np.append(sure[1:], 0)
    safe = np.flatnonzero((errors <= MOST_WRONG) & (following < sure))
    return max(float(sure[safe[-1]] + following[safe[-1]]) / 2, LOWEST) if len(safe) else NEVER


def tempered(scores: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """(n, classes) probabilities, no surer than each class's number of `patients` can support.

    By Laplace's rule of succession, m patients and two classes allow (m + 1) / (m + 2) at most.
    """
    count = scores.shape[1]
    doubt = count / (patients[scores.argmax(1), None] + count)
    return (1 - doubt) * scores + doubt / count
