"""Summing up the nuclei of a field or a case in one row of figures."""

from collections.abc import Sequence

import numpy as np

from station.tissue.features import COLUMNS, DEFAULT_FIGURES, PAPER_FIGURES, Figure

_TUMOUR_LIKE = COLUMNS["tumour_like"]
_SHARES = {"median": 0.5, "p90": 0.9}


def figures_of(width: int) -> Sequence[Figure]:
    """The figures that `summarise` makes of rows with that many columns."""
    return PAPER_FIGURES if width == len(PAPER_FIGURES) else DEFAULT_FIGURES


def graded_rows(values: np.ndarray) -> np.ndarray:
    """The nuclei that a grade rests on: for the default method, those unlike lymphocytes and stroma."""
    return values[values[:, _TUMOUR_LIKE] > 0] if values.shape[1] > _TUMOUR_LIKE else values


def summarise(values: np.ndarray) -> tuple[np.ndarray, int]:
    """The figures of at least one nucleus's `values`, and how many nuclei were fit to grade."""
    graded = graded_rows(values)
    rows = graded if len(graded) else values
    count, width = rows.shape
    figures = figures_of(width)
    result = np.empty(len(figures), np.float32)
    result[:width] = np.ones(count, np.float32) @ rows / count
    if width > _TUMOUR_LIKE:
        result[_TUMOUR_LIKE] = len(graded) / len(values)
    for place, (column, statistic) in enumerate(figures[width:], width):
        if statistic == "cv":
            offsets = rows[:, column] - result[column]
            result[place] = (float(offsets @ offsets) / max(count - 1, 1)) ** 0.5 / (
                abs(result[column]) + 1e-6
            )
        else:
            result[place] = _quantile(np.sort(rows[:, column]), _SHARES[statistic])
    return result, len(graded)


def summarise_fields(fields: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The figures of all the fields' nuclei together, those of each field, and each field's graded count."""
    each, counts = zip(*map(summarise, fields), strict=True)
    together = each[0] if len(fields) == 1 else summarise(np.concatenate(fields))[0]
    return together, np.array(each), np.array(counts)


def _quantile(ascending: np.ndarray, share: float) -> float:
    """As `np.quantile`, in a fiftieth of its time: training sums up every field once a fold."""
    below, beyond = divmod(share * (len(ascending) - 1), 1)
    return ascending[int(below)] * (1 - beyond) + ascending[int(below) + (beyond > 0)] * beyond
