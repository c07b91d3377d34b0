"""The arithmetic behind the reports' plots. The templates draw them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from station.workflows.assessment import Ranges
from station.workflows.learning.metrics import calibration
from station.workflows.learning.validation_result import HeldOut

HISTOGRAM_BINS = 24


def round_below(limit: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that does not exceed `limit`."""
    power = 10.0 ** math.floor(math.log10(limit))
    return max(step * power for step in (1, 2, 5) if step == 1 or step * power <= limit)


@dataclass(frozen=True)
class Axis:
    """Maps `low` to `start` and `high` to `end`, in the plot's own units."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def over(cls, values: Iterable[float], start: float, end: float) -> "Axis":
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        margin = (max(finite) - min(finite)) * 0.04 or abs(finite[0]) * 0.1 or 1.0
        return cls(min(finite) - margin, max(finite) + margin, start, end)

    def __call__(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[float]:
        step = round_below((self.high - self.low) / 2.5)
        return [step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


@dataclass(frozen=True)
class Histogram:
    title: str
    low: float
    high: float
    counts: list[int]  # the outermost half per cent at each end falls into the end bins
    ranges: Ranges


def histogram(title: str, values: np.ndarray, ranges: Ranges) -> Histogram:
    values = values[np.isfinite(values)]
    ends = np.percentile(values, [0.5, 99.5]).tolist() if len(values) else []
    span = Axis.over([*ends, *(each for three in ranges.values() for each in three)], 0, 1)
    counts, _ = np.histogram(
        values.astype(float).clip(span.low, span.high), HISTOGRAM_BINS, (span.low, span.high)
    )
    return Histogram(title, span.low, span.high, counts.tolist(), ranges)


def roc_curve(held_out: Sequence[HeldOut], name: str) -> list[tuple[float, float]]:
    """(1 − specificity, sensitivity) of one class against the rest, at every distinct score."""
    scores = np.array([each.scores.get(name, 0.0) for each in held_out])
    positive = np.array([each.truth == name for each in held_out])
    _, rank = np.unique(-scores, return_inverse=True)
    rates = [
        np.append(0, np.bincount(rank, side).cumsum()) / max(side.sum(), 1) for side in (~positive, positive)
    ]
    return list(dict.fromkeys(zip(*(rate.round(3).tolist() for rate in rates), strict=True)))


def calibration_points(held_out: Sequence[HeldOut], classes: list[str]) -> list[tuple[float, float, int]]:
    """(highest probability, how often it was right, cases) by bin."""
    scored = [each for each in held_out if each.forced is not None]
    truth = np.array([classes.index(each.truth) for each in scored])
    scores = np.array([[each.scores.get(name, 0.0) for name in classes] for each in scored])
    return [(stated, right, int(cases)) for stated, right, cases, _ in calibration(truth, scores).tolist()]
