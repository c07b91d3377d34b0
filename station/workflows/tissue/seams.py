"""Joins touching pieces that are one nucleus. A large or long nucleus often gathers two peaks of votes."""

import numpy as np

from station.support.kernels import kernel

# The columns of a piece's row: sums over its pixels.
AREA, X, Y, XX, YY, XY, COVER = range(7)
# The log odds that two pieces are one, as weights of:
WEIGHTS = np.array(
    [
        -2.5,  # one
        -0.7,  # how far the votes jump across the seam, in pixels
        -0.8,  # the log of how far the two together fall short of an ellipse
        6.0,  # how much higher the cover is along the seam than over the pieces
        -1.0,  # the log of the smaller area
        0.9,  # the log of both areas together
        2.0,  # the log of their elongation together
        2.0,  # how far that log area is above LARGE_PX's, since a split there costs a grade the most
    ]
)
LARGE_PX = 280.0
_MOST_SEAMS = 8  # of one piece


def wholes(labels: np.ndarray, maps: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """For each piece, the row of the piece that it now belongs to. That one's `sums` take in all its parts.

    Row i is the label i + 1. The likeliest pair is joined first, and its seams are then judged afresh.
    """
    others, seams = np.full((len(sums), _MOST_SEAMS), -1), np.zeros((len(sums), _MOST_SEAMS, 3))
    _find_seams(labels, maps, others, seams)
    rows, slots = np.nonzero(others >= 0)
    whole = np.arange(len(sums))
    pairs, stale = np.column_stack([rows, others[rows, slots]]), np.full(len(rows), np.nan)
    _join(pairs, seams[rows, slots], stale, sums, WEIGHTS, LARGE_PX, whole)
    return whole


@kernel
def _find_seams(labels: np.ndarray, maps: np.ndarray, others: np.ndarray, seams: np.ndarray) -> None:
    """A seam is its length, and the sums of cover and of the votes' jump along it."""
    height, width = labels.shape
    for y in range(height):
        for x in range(width):
            here = labels[y, x]
            if here == 0:
                continue
            for down in range(2):
                v, u = y + down, x + 1 - down
                if v == height or u == width or labels[v, u] == 0 or labels[v, u] == here:
                    continue
                row, other = min(here, labels[v, u]) - 1, max(here, labels[v, u]) - 1
                for slot in range(_MOST_SEAMS):
                    if others[row, slot] < 0 or others[row, slot] == other:
                        others[row, slot] = other
                        seams[row, slot, 0] += 1
                        seams[row, slot, 1] += 0.5 / (1 + np.exp(-maps[y, x, 0]))
                        seams[row, slot, 1] += 0.5 / (1 + np.exp(-maps[v, u, 0]))
                        seams[row, slot, 2] += np.hypot(
                            u - x + maps[v, u, 1] - maps[y, x, 1], down + maps[v, u, 2] - maps[y, x, 2]
                        )
                        break


@kernel
def _join(
    pairs: np.ndarray,
    seams: np.ndarray,
    odds: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
    large: float,
    whole: np.ndarray,
) -> None:
    """`odds` are NaN where they must be worked out, and minus infinity for a seam that is gone."""
    while True:
        best, most = -1, 0.0
        for seam in range(len(pairs)):
            if np.isnan(odds[seam]):
                one, other = sums[pairs[seam, 0]], sums[pairs[seam, 1]]
                area = one[AREA] + other[AREA]
                x, y = (one[X] + other[X]) / area, (one[Y] + other[Y]) / area
                xx = (one[XX] + other[XX]) / area - x * x + 1 / 12
                yy = (one[YY] + other[YY]) / area - y * y + 1 / 12
                xy = (one[XY] + other[XY]) / area - x * y
                fill = area / (4 * np.pi * np.sqrt(xx * yy - xy * xy))
                stretch = np.hypot(xx - yy, 2 * xy)
                odds[seam] = (
                    weights[0]
                    + weights[1] * seams[seam, 2] / seams[seam, 0]
                    + weights[2] * np.log(1.01 - min(fill, 1.0))
                    + weights[3] * (seams[seam, 1] / seams[seam, 0] - (one[COVER] + other[COVER]) / area)
                    + weights[4] * np.log(min(one[AREA], other[AREA]))
                    + weights[5] * np.log(area)
                    + weights[6] * np.log((xx + yy + stretch) / (xx + yy - stretch)) / 2
                    + weights[7] * min(max(np.log(area / large), 0.0), 0.4) * (fill > 0.9)
                )
            if odds[seam] > most:
                best, most = seam, odds[seam]
        if best < 0:
            return
        kept, gone = pairs[best, 0], pairs[best, 1]
        odds[best] = -np.inf
        for column in range(sums.shape[1]):
            sums[kept, column] += sums[gone, column]
        for piece in range(len(whole)):
            if whole[piece] == gone:
                whole[piece] = kept
        for seam in range(len(pairs)):
            first, second = pairs[seam, 0], pairs[seam, 1]
            if odds[seam] == -np.inf or not (first in (gone, kept) or second in (gone, kept)):
                continue
            third = second if first in (gone, kept) else first
            pairs[seam, 0], pairs[seam, 1], odds[seam] = min(kept, third), max(kept, third), np.nan
            for earlier in range(seam):  # both may have touched that third piece
                if np.isnan(odds[earlier]) and pairs[earlier, 0] + pairs[earlier, 1] == kept + third:
                    for column in range(3):
                        seams[earlier, column] += seams[seam, column]
                    odds[seam] = -np.inf
