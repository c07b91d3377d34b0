"""A suggestion from all of a case's cells together, for a library of labelled patients.

A case is summarised by the mean and the scatter of every measured and learned value. The scatter
matters as much as the mean: a clone's cells resemble each other, and a reaction's do not.
"""

import msgspec
import numpy as np

from station.workflows.learning.discriminant import (
    Discriminant,
    Examples,
    fit_discriminant,
    probabilities,
    standardising,
)
from station.workflows.smear import columns

_LEAST_PATIENTS = 3  # of each class; with fewer, nothing can be tried on patients left out
_LEAST_CELLS = 10
_RIDGES = (1.0, 3.0, 10.0)
_LEARNED_EMPHASIS = 0.5, 0.25  # of the descriptor's kind and detail, against 1 for a measurement


class Pooling(msgspec.Struct):
    least_scatter: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    cases: Examples
    discriminant: Discriminant
    least_cells: int

    def probabilities(self, values: np.ndarray, own_patient: int, with_sizes: bool) -> np.ndarray:
        discriminant = self.discriminant
        if not (others := self.cases.patients != own_patient).all():
            discriminant = discriminant.refitted(self.cases.only(others))
        point = (_summary(_described(values), self.least_scatter) - self.centre) / self.spread
        point[columns.AREAS] *= with_sizes
        return probabilities(discriminant.log_scores(point))


def _described(values: np.ndarray) -> np.ndarray:
    """Areas as logarithms, so that their scatter has no unit."""
    described = np.hstack([values[:, columns.MEASURED], values[:, columns.LEARNED]], dtype=float)
    described[:, columns.AREAS] = np.log(np.maximum(described[:, columns.AREAS], 1))
    described[:, columns.CYTOPLASM_RATIO] = np.log1p(described[:, columns.CYTOPLASM_RATIO])
    return described


def _summary(described: np.ndarray, least_scatter: np.ndarray) -> np.ndarray:
    scatter = np.abs(described - np.median(described, axis=0)).mean(axis=0)
    return np.concatenate([described.mean(axis=0), np.log(scatter + least_scatter)])


def fit_pooling(
    values: np.ndarray, owners: np.ndarray, labels: np.ndarray, patients: np.ndarray, with_sizes: bool
) -> Pooling | None:
    """From each cell's row, reference, class and patient. None if there are too few patients."""
    _, first, sizes = np.unique(owners, return_index=True, return_counts=True)
    labels, patients = labels[first], patients[first]
    if np.bincount(np.unique([labels, patients], axis=1)[0]).min() < _LEAST_PATIENTS:
        return None
    described = _described(values)
    least_scatter = 0.1 * standardising(described)[1]
    summaries = np.array([_summary(rows, least_scatter) for rows in np.split(described, first[1:])])
    centre, spread = standardising(summaries)
    cases = Examples((summaries - centre) / spread, labels, patients, np.ones(len(labels)))
    cases.points[:, columns.AREAS] *= with_sizes

    # A value counts for more the less it varies within the classes.
    means = np.array([cases.points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    emphasis = 1 / np.sqrt((cases.points - means[labels]).var(axis=0) + 0.02)
    emphasis.reshape(2, -1)[:, -columns.LEARNED_SIZE :] *= np.repeat(
        _LEARNED_EMPHASIS, columns.LEARNED_SIZE // 2
    )
    discriminant = fit_discriminant(cases, cases, [emphasis], _RIDGES)
    return Pooling(
        least_scatter, centre, spread, cases, discriminant, min(_LEAST_CELLS, int(np.median(sizes)))
    )
