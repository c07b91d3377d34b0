"""A suggestion from all of a case's cells together, for a library of labelled patients."""

import msgspec
import numpy as np

from station.references.discriminant import Discriminant, Examples, fit_discriminant, standardising
from station.smear import columns

_LEAST_PATIENTS = 3  # of each class; with fewer, nothing can be tried on patients left out
_LEAST_CELLS = 10


class Pooling(msgspec.Struct):
    centre: np.ndarray
    spread: np.ndarray
    cases: Examples
    discriminant: Discriminant
    least_cells: int
    note: str

    def log_scores(self, values: np.ndarray, own_patient: int) -> np.ndarray:
        discriminant = self.discriminant
        if not (others := self.cases.patients != own_patient).all():
            discriminant = discriminant.refitted(self.cases.only(others))
        return discriminant.log_scores((summary(values) - self.centre) / self.spread)


def summary(values: np.ndarray) -> np.ndarray:
    described = np.hstack([values[:, columns.MEASURED], values[:, columns.LEARNED]])
    return np.concatenate([described.mean(axis=0), described.std(axis=0)])


def fit_pooling(
    values: np.ndarray, owners: np.ndarray, labels: np.ndarray, patients: np.ndarray, with_sizes: bool
) -> Pooling | None:
    """From each cell's row, reference, class and patient. None if there are too few patients."""
    _, first, sizes = np.unique(owners, return_index=True, return_counts=True)
    labels, patients = labels[first], patients[first]
    if np.bincount(np.unique([labels, patients], axis=1)[0]).min() < _LEAST_PATIENTS:
        return None
    summaries = np.array([summary(rows) for rows in np.split(values, first[1:])])
    centre, spread = standardising(summaries)
    cases = Examples((summaries - centre) / spread, labels, patients, np.ones(len(labels)))
    discriminant = fit_discriminant(cases, cases, [np.ones(len(centre))], (0.3, 1, 3, 10))
    return Pooling(centre, spread, cases, discriminant, min(_LEAST_CELLS, int(np.median(sizes))), "")
