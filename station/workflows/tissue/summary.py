"""Summing up the nuclei of a field or a case in one row of figures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from station.workflows.tissue.features import (
    COLUMNS,
    DEFAULT_FEATURES,
    DEFAULT_FIGURES,
    PAPER_FIGURES,
    Figure,
)

_TUMOUR_LIKE = COLUMNS["tumour_like"]
_BEYOND_MEANS = DEFAULT_FIGURES[len(DEFAULT_FEATURES) :]
_BEYOND_COLUMNS = np.array([figure.column for figure in _BEYOND_MEANS])
_SHARES = {"median": 0.5, "p90": 0.9}


class Summary(NamedTuple):
    case: np.ndarray  # (figures,) over the nuclei of all the fields together
    fields: np.ndarray  # (fields, figures)
    counts: np.ndarray  # (fields,) of nuclei fit to grade
    nuclei: int  # of every kind


def figures_of(values: np.ndarray) -> Sequence[Figure]:
    """The figures that `summarise` makes of such rows."""
    return PAPER_FIGURES if values.shape[1] == len(PAPER_FIGURES) else DEFAULT_FIGURES


def graded(values: np.ndarray) -> np.ndarray:
    """Which nuclei a grade rests on: for the default method, those unlike lymphocytes and stroma."""
    return np.ones(len(values), bool) if figures_of(values) is PAPER_FIGURES else values[:, _TUMOUR_LIKE] > 0


def summarise(fields: Sequence[np.ndarray]) -> Summary:
    """From each field's `Measurements.values`, none empty. Where none is fit to grade, all are used."""
    chosen = [graded(values) for values in fields]
    counts = np.array([np.count_nonzero(rows) for rows in chosen])
    chosen = [rows if count else ~rows for rows, count in zip(chosen, counts, strict=True)]
    means = np.array(
        [rows @ values / np.float32(rows.sum()) for rows, values in zip(chosen, fields, strict=True)]
    )
    sizes = np.array([len(values) for values in fields])
    nuclei = int(sizes.sum())
    weights = counts if counts.any() else sizes
    mean = (weights @ means / weights.sum()).astype(np.float32)
    if figures_of(fields[0]) is PAPER_FIGURES:
        return Summary(mean, means, counts, nuclei)

    means[:, _TUMOUR_LIKE], mean[_TUMOUR_LIKE] = counts / sizes, counts.sum() / sizes.sum()
    columns = [values.take(_BEYOND_COLUMNS, 1)[rows] for rows, values in zip(chosen, fields, strict=True)]
    each = np.hstack([means, [_beyond_means(part) for part in columns]], dtype=np.float32)
    if len(fields) == 1:
        return Summary(each[0], each, counts, nuclei)
    pooled = np.concatenate([part for part, weight in zip(columns, weights, strict=True) if weight])
    return Summary(np.hstack([mean, _beyond_means(pooled)], dtype=np.float32), each, counts, nuclei)


def _beyond_means(columns: np.ndarray) -> list[float]:
    """By hand, since `np.quantile` and `np.std` take ten times as long, and validation sums up often."""
    last, result = len(columns) - 1, []
    for values, (_, statistic) in zip(np.ascontiguousarray(columns.T, float), _BEYOND_MEANS, strict=True):
        if statistic == "cv":
            mean = values.sum() / len(values)
            values -= mean
            result.append((values @ values / max(last, 1)) ** 0.5 / (abs(mean) + 1e-6))
        else:
            values.sort()
            below, beyond = divmod(_SHARES[statistic] * last, 1)
            result.append(values[int(below)] * (1 - beyond) + values[min(int(below) + 1, last)] * beyond)
    return result
