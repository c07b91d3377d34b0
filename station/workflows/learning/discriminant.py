"""A shrunk linear discriminant, tuned and calibrated by cross-validation over patients.

Classes are taken as equally likely beforehand: how many cases of each a library holds is an accident
of collecting, and should not tip a rare, severe class into a common, mild one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from station.workflows.learning.folds import patient_folds

_SLOPES = np.geomspace(0.02, 40, 48)
_USUAL_SLOPE = 3.0  # believed, to within a factor of e, until held-out cases say otherwise


class Examples(NamedTuple):
    """Rows to learn from: cases, or the fields of cases."""

    points: np.ndarray  # (n, d), standardised
    classes: np.ndarray  # (n,) codes from 0
    patients: np.ndarray  # (n,) codes from 0
    weights: np.ndarray  # (n,): a case's rows add up to 1

    def only(self, rows: np.ndarray) -> "Examples":
        return Examples(*(column[rows] for column in self))


class Discriminant(msgspec.Struct, tag=True):
    emphasis: np.ndarray  # (d,): how much each feature is listened to
    ridge: float  # added to the covariance of the emphasised features
    slope: float  # the log odds at the mean of a class
    means: np.ndarray  # (classes, d)
    coefficients: np.ndarray  # (classes, d)

    def log_scores(self, points: np.ndarray) -> np.ndarray:
        offsets = np.einsum("kd,kd->k", self.coefficients, self.means + self.means.mean(0)) / 2
        return self.slope * (points @ self.coefficients.T - offsets)

    def contributions(self, point: np.ndarray, one: int, other: int) -> np.ndarray:
        """Each feature's part of the log odds of class `one` against `other`."""
        midway = (self.means[one] + self.means[other]) / 2
        return self.slope * (self.coefficients[one] - self.coefficients[other]) * (point - midway)

    def refitted(self, examples: Examples) -> "Discriminant":
        """With the same settings, on other examples of every class."""
        fitted = next(_candidates(examples, len(self.means), [self.emphasis], [self.ridge]))
        return msgspec.structs.replace(fitted, slope=self.slope)


def standardising(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and spread of each column. A constant column gets a spread that keeps it near zero."""
    centre, spread = points.mean(0, dtype=float), points.std(0, dtype=float)
    return centre, np.where(spread > 1e-5 * np.abs(centre) + 1e-12, spread, np.abs(centre) + 1)


def probabilities(log_scores: np.ndarray) -> np.ndarray:
    odds = np.exp(log_scores - log_scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def fit_discriminant(
    examples: Examples,
    cases: Examples,
    emphases: Sequence[np.ndarray],
    ridges: Sequence[float],
    handicaps: Sequence[float] = (),
) -> Discriminant:
    """The emphasis, ridge and slope that give held-out `cases` the best log likelihood.

    `examples` are those same cases, or their fields. Every class must have a case. `handicaps` are
    the log likelihood by which each emphasis must do better to be chosen.
    """
    count = int(cases.classes.max()) + 1
    candidates = list(_candidates(examples, count, emphases, ridges))
    fold_of_patient = np.zeros(cases.patients.max() + 1, int)
    fold_of_patient[cases.patients] = folds = patient_folds(cases.classes, cases.patients)
    held_out = np.zeros((len(candidates), count, len(folds)), np.float32)
    for fold in range(folds.max() + 1):
        rest, rows = examples.only(fold_of_patient[examples.patients] != fold), folds == fold
        if len(np.unique(rest.classes)) == count:  # else the scores stay level, and favour no slope
            for scores, candidate in zip(held_out, _candidates(rest, count, emphases, ridges), strict=True):
                scores[:, rows] = candidate.log_scores(cases.points[rows]).T
    # A patient's cases are not independent, so all cases together weigh as much as the patients do.
    weights = len(np.unique(cases.patients)) / count / np.bincount(cases.classes)[cases.classes]
    losses = np.array([_losses_by_slope(scores, cases.classes, weights) for scores in held_out])
    if handicaps:
        losses += np.repeat(handicaps, len(ridges))[:, None]
    best, slope = np.unravel_index(losses.argmin(), losses.shape)
    return msgspec.structs.replace(candidates[best], slope=float(_SLOPES[slope]))


def _losses_by_slope(log_scores: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scaled = _SLOPES.astype(np.float32)[:, None, None] * (log_scores - log_scores.max(0))
    surprise = np.log(np.exp(scaled).sum(1)) - scaled[:, classes, np.arange(len(classes))]
    return surprise @ weights + np.log(_SLOPES / _USUAL_SLOPE) ** 2 / 2


def _candidates(
    examples: Examples, count: int, emphases: Sequence[np.ndarray], ridges: Sequence[float]
) -> Iterator[Discriminant]:
    """One discriminant for each emphasis and ridge, scaled to log odds of 1 at a class's mean."""
    shares = (examples.classes == np.arange(count)[:, None]) * examples.weights
    shares = (shares / shares.sum(1, keepdims=True)).astype(examples.points.dtype)
    means = shares @ examples.points
    residuals = (examples.points - means[examples.classes]) * np.sqrt(shares.mean(0))[:, None]
    covariance = (residuals.T @ residuals).astype(float)
    centred = means - means.mean(0)
    for emphasis in emphases:
        variances, axes = np.linalg.eigh(covariance * emphasis * emphasis[:, None])
        axes *= emphasis[:, None]
        along = centred @ axes
        for ridge in ridges:
            solved = along / (variances + ridge)
            gap = (solved * along).sum() / (count - 1)
            yield Discriminant(emphasis, ridge, 1.0, means, solved @ axes.T / max(gap, 1e-9))
