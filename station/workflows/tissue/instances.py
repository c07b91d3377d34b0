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
LEAST_MEAN_COVER = 0.7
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


def paint(
    maps: np.ndarray,
    nuclei: Nuclei,
    chosen: np.ndarray,
    placement: np.ndarray,
    canvas: np.ndarray,
    count: int,
) -> np.ndarray:
    """Draws the `chosen` nuclei, numbered on from `count`, and returns those that met a pixel of the canvas.

    `placement` takes the canvas's pixels to the maps'. The outline follows the interpolated cover, so on a
    finer canvas it is finer than the maps.
    """
    drawn = np.zeros(len(nuclei.areas), bool)
    _paint(maps, COVER_LOGIT, nuclei.labels, nuclei.boxes, chosen, placement, canvas, count, drawn)
    return np.flatnonzero(drawn)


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
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x]:
                total, cell = sums[labels[y, x] - 1], activations[y // 4, x // 4]
                for channel in range(len(total)):
                    total[channel] += cell[channel]


@kernel
def _paint(
    maps: np.ndarray,
    threshold: float,
    labels: np.ndarray,
    boxes: np.ndarray,
    chosen: np.ndarray,
    placement: np.ndarray,
    canvas: np.ndarray,
    count: int,
    drawn: np.ndarray,
) -> None:
    zoom_x, shift_x, zoom_y, shift_y = placement[0, 0], placement[0, 2], placement[1, 1], placement[1, 2]
    last_y, last_x = labels.shape[0] - 1, labels.shape[1] - 1
    for index in chosen:
        label = index + 1
        left = max(int((boxes[index, 0] - 1 - shift_x) / zoom_x), 0)
        top = max(int((boxes[index, 1] - 1 - shift_y) / zoom_y), 0)
        right = min(int((boxes[index, 2] + 1 - shift_x) / zoom_x) + 1, canvas.shape[1])
        bottom = min(int((boxes[index, 3] + 1 - shift_y) / zoom_y) + 1, canvas.shape[0])
        for y in range(top, bottom):
            v = max(y * zoom_y + shift_y, 0.0)
            v0, v1, down = min(int(v), last_y), min(int(v) + 1, last_y), v - int(v)
            for x in range(left, right):
                u = max(x * zoom_x + shift_x, 0.0)
                u0, u1, across = min(int(u), last_x), min(int(u) + 1, last_x), u - int(u)
                corners = (labels[v0, u0] == label) + (labels[v0, u1] == label)
                corners += (labels[v1, u0] == label) + (labels[v1, u1] == label)
                inside = corners == 4
                if 0 < corners < 4:  # on the edge: is it covered, and more by this nucleus than by others?
                    cover = lead = 0.0
                    for row, row_weight in ((v0, 1 - down), (v1, down)):
                        for column, weight in ((u0, row_weight * (1 - across)), (u1, row_weight * across)):
                            cover += weight * maps[row, column, 0]
                            if maps[row, column, 0] > threshold:
                                lead += weight if labels[row, column] == label else -weight
                    inside = cover > threshold and lead >= 0
                if inside and canvas[y, x] == 0:
                    canvas[y, x] = count + 1
                    drawn[index] = True
        count += drawn[index]
