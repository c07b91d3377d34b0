"""95% limits for what is measured over a case's nuclei.

Neighbouring nuclei are alike, so whole blocks are resampled: fields, or strips of them where they are few.
Each statistic comes as (1 + RESAMPLES,) values: the case as it is, and then the resamples.
"""

import functools

import numpy as np

RESAMPLES = 200
_FEWEST_BLOCKS = 12
_STEPS = 64  # of the distribution that a resample's median is read from
_LARGEST_KEPT = 80


class Blocks:
    def __init__(self, sizes: np.ndarray) -> None:
        """`sizes` are the fields' numbers of nuclei, which run from top to bottom within each."""
        strips = -(-_FEWEST_BLOCKS // len(sizes))
        self._of = np.concatenate(
            [n * strips + np.arange(size) * strips // size for n, size in enumerate(sizes)]
        )
        self._weights = _weights(strips * len(sizes))

    def total(self, values: np.ndarray) -> np.ndarray:
        return self._weights @ np.bincount(self._of, values, self._weights.shape[1])

    def mean(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return ratio(self.total(values * rows), self.total(rows))

    def deviation(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        count, centred = self.total(rows), values - values[rows].mean()
        variance = self.mean(centred**2, rows) - self.mean(centred, rows) ** 2
        return np.sqrt(np.maximum(variance * ratio(count, count - 1), 0))

    def median(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        order = np.flatnonzero(rows)[values[rows].argsort()]
        ascending, count, blocks = values[order], len(order), self._weights.shape[1]
        steps = min(_STEPS, count)
        cells = self._of[order] * steps + np.arange(count) * steps // count
        below = (self._weights @ np.bincount(cells, minlength=blocks * steps).reshape(blocks, steps)).cumsum(
            1
        )
        step = (below < below[:, -1:] / 2).sum(1)
        medians = np.where(below[:, -1] > 0, ascending[(2 * step + 1) * count // (2 * steps)], np.nan)
        medians[0] = (ascending[count // 2] + ascending[(count - 1) // 2]) / 2
        return medians

    def mean_of_largest(self, values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
        order = np.flatnonzero(rows)[(-values[rows]).argsort()[:_LARGEST_KEPT]]
        taken = np.diff(self._weights[:, self._of[order]].cumsum(1).clip(max=count), prepend=0)
        return ratio(taken @ values[order], taken.sum(1))


@functools.lru_cache(16)
def _weights(blocks: int) -> np.ndarray:
    drawn = np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    return np.vstack([np.ones(blocks), drawn])


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def limits(values: np.ndarray) -> tuple[float, float]:
    """Of a statistic. They always hold the case's own value."""
    ascending = np.sort(values[np.isfinite(values)])
    tail = len(ascending) // 40
    return float(min(ascending[tail], values[0])), float(max(ascending[-1 - tail], values[0]))


def count_limits(count: int) -> tuple[float, float]:
    """Of a Poisson count, by Byar's approximation."""
    low = count * (1 - 1 / (9 * count) - 1.96 / (3 * count**0.5)) ** 3 if count else 0.0
    return low, (count + 1) * (1 - 1 / (9 * (count + 1)) + 1.96 / (3 * (count + 1) ** 0.5)) ** 3
