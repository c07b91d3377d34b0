"""Summing up the nuclei of each field in one row of figures."""

from collections.abc import Sequence

import numpy as np

from station.workflows.protocol import Digest, Field
from station.workflows.tissue.features import (
    COLUMNS,
    EPITHELIAL,
    GRADED_COLUMNS,
    OTHER,
    PATTERN_COLUMNS,
    TYPES,
)
from station.workflows.tissue.figures import DEFAULT, Method
from station.workflows.tissue.scale_check import lymphocyte_area

# A field with less epithelium than this is not graded.
FEWEST_EPITHELIAL, LEAST_EPITHELIAL_SHARE = 10, 0.25

_BEYOND_MEANS = DEFAULT.figures[len(GRADED_COLUMNS) :]
_BEYOND_COLUMNS = np.array([figure.source for figure in _BEYOND_MEANS])
_PATTERN = [COLUMNS[column.name] for column in PATTERN_COLUMNS]
_SHARES = {"median": 0.5, "p90": 0.9}


class Summary(Digest):
    figures: np.ndarray  # (fields, figures), over the epithelial nuclei
    counts: np.ndarray  # (fields,) of epithelial nuclei
    totals: np.ndarray  # (fields,) of nuclei of every type
    extents: np.ndarray  # (fields,) how much epithelium there is: its area, or else its nuclei
    lymphocyte_area: float | None  # see `scale_check`

    @property
    def gradable(self) -> np.ndarray:
        """Which fields hold enough epithelium."""
        return (self.counts >= FEWEST_EPITHELIAL) & (self.counts >= LEAST_EPITHELIAL_SHARE * self.totals)

    def of_case(self, rows: np.ndarray) -> np.ndarray:
        """The mean of those fields' figures, each weighing as its epithelial nuclei do."""
        weights = self.counts[rows] + 1e-6
        return (weights @ self.figures[rows] / weights.sum()).astype(np.float32)


def types_of(field: Field, method: Method) -> np.ndarray:
    """Each nucleus's index into TYPES, as a person corrected it or else as the network named it."""
    measured = field.measurements
    types = np.full(len(measured.ids), EPITHELIAL)
    if method.typed:
        types[:] = measured.values[:, COLUMNS["type"]]
    for number, name in field.corrections.items():
        types[measured.ids == number] = TYPES.index(name) if name in TYPES else OTHER
    return types


def summarise(fields: Sequence[Field], method: Method) -> Summary:
    """No field may be empty."""
    values, types = [field.measurements.values for field in fields], [types_of(f, method) for f in fields]
    chosen = [each == EPITHELIAL for each in types]
    counts = np.array([np.count_nonzero(rows) for rows in chosen])
    figures = np.array([figures_over(*pair, method) for pair in zip(values, chosen, strict=True)])
    totals = np.array([len(rows) for rows in chosen])
    if not method.typed:
        return Summary(figures, counts, totals, counts, None)
    extents = [each[:, COLUMNS["territory"]] @ rows for each, rows in zip(values, chosen, strict=True)]
    return Summary(figures, counts, totals, np.array(extents), lymphocyte_area(fields))


def figures_over(values: np.ndarray, epithelial: np.ndarray, method: Method) -> np.ndarray:
    """The tissue's pattern is read round all nuclei. So is the rest, where none is epithelial."""
    rows = epithelial if epithelial.any() else ~epithelial
    means = rows @ values / np.float32(rows.sum())
    if not method.typed:
        return means
    means[_PATTERN] = values[:, _PATTERN].mean(0)
    means[COLUMNS["tumour_like"]] = epithelial.mean()
    beyond = _beyond_means(values.take(_BEYOND_COLUMNS, 1)[rows])
    return np.hstack([means[: len(GRADED_COLUMNS)], beyond], dtype=np.float32)


def _beyond_means(columns: np.ndarray) -> list[float]:
    """By hand, since `np.quantile` and `np.std` take ten times as long, and validation sums up often."""
    last, result = len(columns) - 1, []
    for values, (_, statistic, _) in zip(np.ascontiguousarray(columns.T, float), _BEYOND_MEANS, strict=True):
        if statistic == "cv":
            mean = values.sum() / len(values)
            values -= mean
            result.append((values @ values / max(last, 1)) ** 0.5 / (abs(mean) + 1e-6))
        else:
            values.sort()
            below, beyond = divmod(_SHARES[statistic] * last, 1)
            result.append(values[int(below)] * (1 - beyond) + values[min(int(below) + 1, last)] * beyond)
    return result
