"""Exact nearest neighbours, with the query's own patient left out."""

from collections import Counter

import numpy as np


def squared_lengths(points: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", points, points)


def euclidean(queries: np.ndarray, points: np.ndarray, squared: np.ndarray | None = None) -> np.ndarray:
    """The (q, n) distances from (q, d) queries to (n, d) points.

    `squared` is `squared_lengths(points)`, which a large library keeps. Centre float32 columns
    first: the expansion |a|² - 2ab + |b|² loses digits far from the origin.
    """
    result = (-2 * queries).astype(points.dtype) @ points.T
    result += squared_lengths(points) if squared is None else squared
    result += squared_lengths(queries)[:, None]
    return np.sqrt(np.maximum(result, 0, out=result), out=result)


def nearest(
    distances: np.ndarray,
    count: int,
    patients: np.ndarray,
    own: int | str | None = None,
    per_patient: int | None = None,
) -> np.ndarray:
    """The indices of up to `count` of the (n,) distances, nearest first; ties go to the lower index.

    `patients` is (n,) codes or names; codes are much quicker. Nothing of patient `own` is returned,
    nor more than `per_patient` of any other, nor anything at an infinite or undefined distance.
    """
    remaining = np.where(patients == own, np.inf, distances) if own is not None else distances.copy()
    chosen: list[int] = []
    supplied: Counter[int | str] = Counter()
    while len(chosen) < count and len(batch := _smallest(remaining, count - len(chosen))):
        for index, patient in zip(batch.tolist(), patients[batch].tolist(), strict=True):
            if supplied[patient] != per_patient:
                chosen.append(index)
                supplied[patient] += 1
            elif np.isfinite(remaining[index]):
                remaining[patients == patient] = np.inf
        remaining[batch] = np.inf
    return np.array(chosen, np.intp)


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    limit = np.partition(values, count - 1)[count - 1] if count < len(values) else np.inf
    within = np.flatnonzero(values <= limit if np.isfinite(limit) else np.isfinite(values))
    return within[np.argsort(values[within], kind="stable")[:count]]
