"""Whether a picture is of the kind that a library holds."""

import msgspec
import numpy as np

from station.workflows.learning.neighbours import euclidean

_MOST_POINTS = 1500
_RIDGE = 0.3  # on standardised figures
_NEAREST = 3
_FAMILIAR_SHARE = 0.95  # of the library's own pictures, with their patients left out
_FEW = 7.0  # pictures: a small library shows only part of its variety, so its limit is widened


class Familiarity(msgspec.Struct):
    """Distances are Mahalanobis's, so a figure that departs from those it always moves with counts most."""

    whitening: np.ndarray  # (d, d)
    points: np.ndarray  # (n, d), whitened
    patients: np.ndarray  # (n,) codes
    limit: float

    def strangeness(self, points: np.ndarray, own: int | None = None) -> np.ndarray:
        """Above 1, a point is unlike the library. Patient `own` is not looked at."""
        distances = euclidean(points @ self.whitening, self.points)[:, self.patients != own]
        nearest = min(_NEAREST, distances.shape[1])
        return np.partition(distances, nearest - 1)[:, :nearest].mean(1) / self.limit


def fit_familiarity(points: np.ndarray, patients: np.ndarray, folds: np.ndarray) -> Familiarity:
    """`points` are standardised. `folds` keep each patient's together."""
    step = 1 + len(points) // _MOST_POINTS
    points, patients, folds = points[::step], patients[::step], folds[::step]
    if len(np.unique(folds)) < 2:
        return _fitted(points, patients, np.inf)
    distances = np.empty(len(points))
    for fold in np.unique(folds):
        rows = folds == fold
        distances[rows] = _fitted(points[~rows], patients[~rows], 1).strangeness(points[rows])
    allowance = 1 + (_FEW / len(points)) ** 2
    return _fitted(points, patients, float(np.quantile(distances, _FAMILIAR_SHARE)) * allowance + 1e-6)


def _fitted(points: np.ndarray, patients: np.ndarray, limit: float) -> Familiarity:
    centred = (points - points.mean(0)).astype(float)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    whitening = (axes / np.sqrt(variances + _RIDGE)).astype(np.float32)
    return Familiarity(whitening, points @ whitening, patients, limit)
