"""The paper's quadratic Bayes classifier, equations C1 and C2."""

from collections.abc import Sequence

import msgspec
import numpy as np

from station.workflows.learning.discriminant import Examples

SCATTER_GUARD = 1e-4  # on the diagonal of each class's scatter of standardised features: never singular


class QuadraticBayes(msgspec.Struct, tag=True):
    columns: list[int]  # the features it reads
    log_priors: np.ndarray  # (classes,)
    means: np.ndarray  # (classes, columns)
    covariances: np.ndarray  # (classes, columns, columns)

    def log_scores(self, points: np.ndarray) -> np.ndarray:
        offsets = points[:, self.columns] - self.means[:, None]
        distances = ((offsets @ np.linalg.inv(self.covariances)) * offsets).sum(2).T
        return self.log_priors - (np.linalg.slogdet(self.covariances)[1] + distances) / 2

    def contributions(self, point: np.ndarray, one: int, other: int) -> np.ndarray:
        """The log likelihood ratio of class `one` to `other` by each feature alone; 0 for those not read."""
        variances = self.covariances.diagonal(axis1=1, axis2=2)
        alone = -(np.log(variances) + (point[self.columns] - self.means) ** 2 / variances) / 2
        result = np.zeros(len(point))
        result[self.columns] = alone[one] - alone[other]
        return result

    def refitted(self, examples: Examples) -> "QuadraticBayes":
        return fit_bayes(examples.points, examples.classes, self.columns)


def fit_bayes(points: np.ndarray, classes: np.ndarray, columns: Sequence[int]) -> QuadraticBayes:
    """`points` is (n, d), standardised. `classes` are codes from 0, and give the priors."""
    counts = np.bincount(classes)
    means, scatters = class_scatters(points[:, list(columns)], classes)
    return QuadraticBayes(
        list(columns), np.log(counts / len(classes)), means, scatters / counts[:, None, None]
    )


def class_scatters(points: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's mean, and its guarded sum of the outer products of deviations from it."""
    groups = [points[classes == code].astype(float) for code in range(classes.max() + 1)]
    means = np.array([group.mean(0) for group in groups])
    scatters = np.array(
        [(group - mean).T @ (group - mean) for group, mean in zip(groups, means, strict=True)]
    )
    return means, scatters + SCATTER_GUARD * np.eye(points.shape[1])


def leave_one_out(points: np.ndarray, classes: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    """The class given to each point by a classifier fitted on all the others. Each class needs two points.

    Leaving a point out changes only its own class's scatter, and by rank one, so nothing is refitted.
    """
    bayes = fit_bayes(points, classes, columns)
    scores = bayes.log_scores(points)
    full = np.bincount(classes)[classes]
    rest = full - 1
    offsets = points[:, list(columns)] - bayes.means[classes]
    leverage = np.einsum("ni,nij,nj->n", offsets, np.linalg.inv(bayes.covariances)[classes], offsets) / rest
    slack = np.maximum(1 - leverage, 1e-12)
    log_volume = np.linalg.slogdet(bayes.covariances)[1][classes] + np.log(
        slack * (full / rest) ** len(columns)
    )
    scores[np.arange(len(points)), classes] = (
        np.log(rest / len(points)) - (log_volume + full * leverage / slack) / 2
    )
    return scores.argmax(1)
