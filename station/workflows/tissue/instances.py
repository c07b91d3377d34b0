"""From the network's maps to nuclei: each covered pixel votes for its nucleus's centre.

`maps` is (height, width, 3) float32: the logit of cover by a nucleus, then the offset x, y to its centre.
"""

from typing import NamedTuple

import cv2
import numpy as np

from station.support.kernels import kernel
from station.workflows.tissue.seams import AREA, COVER, XX, XY, YY, X, Y, wholes

COVER_LOGIT = 0.0  # where the outline runs
VOTE_SPREAD_PX = 2.2  # centres much nearer than twice this are one nucleus
SMALLEST_AREA_PX = 16
LEAST_MEAN_COVER = 0.67
_SMALLEST_PIECE_PX = 6


class Nuclei(NamedTuple):
    labels: np.ndarray  # like the maps; nucleus i has the label i + 1
    centres: np.ndarray  # (n, 2) x, y
    boxes: np.ndarray  # (n, 4) left, top, right, bottom, all inclusive
    areas: np.ndarray


def find_nuclei(maps: np.ndarray) -> Nuclei:
    shape, pixels = maps.shape[:2], maps.shape[0] * maps.shape[1]
    votes, choices = np.zeros(shape, np.float32), np.full(shape, -1, np.int32)
    _vote(maps, COVER_LOGIT, votes, choices)
    _climb(cv2.GaussianBlur(votes, (0, 0), VOTE_SPREAD_PX), np.full(pixels, -1, np.int32), choices)
    most = np.count_nonzero(choices >= 0) // _SMALLEST_PIECE_PX + 1
    labels, sums, boxes = np.zeros(shape, np.int32), np.zeros((most, 7)), np.empty((most, 4), np.int32)
    count = _gather(maps, choices, np.empty(pixels, np.int32), labels, sums, boxes)
    sums, boxes = sums[:count], boxes[:count]
    whole = wholes(labels, maps, sums)
    np.minimum.at(boxes[:, :2], whole, boxes[:, :2])
    np.maximum.at(boxes[:, 2:], whole, boxes[:, 2:])
    areas = sums[:, AREA]
    kept = (
        (whole == np.arange(count))
        & (areas >= SMALLEST_AREA_PX)
        & (sums[:, COVER] >= LEAST_MEAN_COVER * areas)
    )
    numbers = np.append(0, (kept.cumsum() * kept)[whole]).astype(np.int32)
    centres = np.rint(sums[kept, X : Y + 1] / areas[kept, None]).astype(np.int32)
    return Nuclei(numbers.take(labels), centres, boxes[kept], areas[kept])


def pool(nuclei: Nuclei, activations: np.ndarray) -> np.ndarray:
    """Each nucleus's mean of `activations`, which hold one vector for every 4×4 pixels.

    They come in fours, one filter at each quarter turn. Sorting each four forgets which way the nucleus lies.
    """
    sums = np.zeros((len(nuclei.areas), activations.shape[2]), np.float32)
    _add_up(nuclei.labels, activations, sums)
    sums.reshape(len(sums), activations.shape[2] // 4, 4).sort()
    return sums / nuclei.areas[:, None].astype(np.float32)


@kernel
def _vote(maps: np.ndarray, threshold: float, votes: np.ndarray, choices: np.ndarray) -> None:
    height, width = votes.shape
    for y in range(height):
        for x in range(width):
            if maps[y, x, 0] > threshold:
                column = min(max(int(x + maps[y, x, 1] + 0.5), 0), width - 1)
                row = min(max(int(y + maps[y, x, 2] + 0.5), 0), height - 1)
                votes[row, column] += 1
                choices[y, x] = row * width + column


@kernel
def _climb(votes: np.ndarray, summits: np.ndarray, choices: np.ndarray) -> None:
    """Moves each choice uphill to a peak of the votes."""
    height, width = votes.shape
    for y in range(height):
        for x in range(width):
            start = choices[y, x]
            if start < 0:
                continue
            here = start
            while summits[here] < 0:
                row, column = here // width, here % width
                best, most = here, votes[row, column]
                for v in range(max(row - 1, 0), min(row + 2, height)):
                    for u in range(max(column - 1, 0), min(column + 2, width)):
                        if votes[v, u] > most or (votes[v, u] == most and v * width + u < best):
                            best, most = v * width + u, votes[v, u]
                if best == here:
                    summits[here] = here
                here = best
            choices[y, x] = summits[start] = summits[here]


@kernel
def _gather(
    maps: np.ndarray,
    choices: np.ndarray,
    queue: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    boxes: np.ndarray,
) -> int:
    """Labels each connected piece of one choice, and returns their number. Uses up `choices`."""
    height, width = labels.shape
    count = 0
    for top in range(height):
        for first in range(width):
            summit = choices[top, first]
            if summit < 0:
                continue
            choices[top, first] = -1
            queue[0] = top * width + first
            area, done = 1, 0
            while done < area:
                y, x = divmod(queue[done], width)
                done += 1
                for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if 0 <= v < height and 0 <= u < width and choices[v, u] == summit:
                        choices[v, u] = -1
                        queue[area] = v * width + u
                        area += 1
            if area < _SMALLEST_PIECE_PX:
                continue
            total, box = sums[count], boxes[count]
            box[0], box[1], box[2], box[3] = first, top, first, top
            count += 1
            for index in range(area):
                y, x = divmod(queue[index], width)
                labels[y, x] = count
                box[0], box[2], box[3] = min(box[0], x), max(box[2], x), max(box[3], y)
                total[AREA] += 1
                total[X] += x
                total[Y] += y
                total[XX] += x * x
                total[YY] += y * y
                total[XY] += x * y
                total[COVER] += 1 / (1 + np.exp(-maps[y, x, 0]))
    return count


@kernel
def _add_up(labels: np.ndarray, activations: np.ndarray, sums: np.ndarray) -> None:
    """A run of one label within a cell is added at once."""
    height, width = labels.shape
    for y in range(height):
        run = 0
        for x in range(width):
            label = labels[y, x]
            if label > 0:
                run += 1
                if x % 4 == 3 or x + 1 == width or labels[y, x + 1] != label:
                    weight = np.float32(run)
                    for channel in range(sums.shape[1]):
                        sums[label - 1, channel] += weight * activations[y // 4, x // 4, channel]
                    run = 0
