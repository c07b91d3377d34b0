"""From the network's maps to nuclei: each pixel votes for its nucleus's centre.

`maps` is (height, width, 4) float32: cover and depth as logits, then the offset (x, y) to the centre.
"""

import cv2
import numba
import numpy as np

COVER_LOGIT = 0.0  # where the outline runs
VOTE_SPREAD_PX = 1.0
SMALLEST_AREA_PX = 10
LEAST_CONFIDENCE = 0.7

kernel = numba.njit(cache=True, nogil=True)


def find_nuclei(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and a row a label (0 unused): centre x, y; box left, top, right, bottom; area."""
    votes = np.zeros(maps.shape[:2], np.float32)
    choices = np.full(votes.shape, -1, np.int32)
    _vote(maps, COVER_LOGIT, votes, choices)
    votes = cv2.GaussianBlur(votes, (7, 7), VOTE_SPREAD_PX)
    _climb(votes, np.full(votes.size, -1, np.int32), choices)
    labels = np.zeros(votes.shape, np.int32)
    table = np.zeros((votes.size // SMALLEST_AREA_PX + 2, 8), np.float32)
    count = _gather(maps, choices, np.empty(votes.size, np.int32), labels, table, SMALLEST_AREA_PX)
    return labels, table[: count + 1]


@kernel
def _vote(maps: np.ndarray, threshold: float, votes: np.ndarray, choices: np.ndarray) -> None:
    height, width = votes.shape
    for y in range(height):
        for x in range(width):
            if maps[y, x, 0] > threshold:
                column = min(max(int(x + maps[y, x, 2] + 0.5), 0), width - 1)
                row = min(max(int(y + maps[y, x, 3] + 0.5), 0), height - 1)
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
    table: np.ndarray,
    smallest: int,
) -> int:
    """Labels each connected piece of one choice that is large enough. Uses up `choices`."""
    height, width = labels.shape
    count = 0
    for first_y in range(height):
        for first_x in range(width):
            summit = choices[first_y, first_x]
            if summit < 0:
                continue
            choices[first_y, first_x] = -1
            queue[0] = first_y * width + first_x
            area, done, cover = 1, 0, 0.0
            left, right, bottom = first_x, first_x, first_y
            while done < area:
                y, x = queue[done] // width, queue[done] % width
                done += 1
                cover += 1 / (1 + np.exp(-maps[y, x, 0]))
                left, right, bottom = min(left, x), max(right, x), max(bottom, y)
                for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if 0 <= v < height and 0 <= u < width and choices[v, u] == summit:
                        choices[v, u] = -1
                        queue[area] = v * width + u
                        area += 1
            if area >= smallest:
                count += 1
                for index in range(area):
                    labels[queue[index] // width, queue[index] % width] = count
                row = table[count]
                row[0], row[1], row[2], row[3] = summit % width, summit // width, left, first_y
                row[4], row[5], row[6], row[7] = right, bottom, area, cover / area
    return count


@kernel
def pool(labels: np.ndarray, activations: np.ndarray, sums: np.ndarray) -> None:
    """Adds each pixel's activations, which come one a cell of 4×4, to its label's row of `sums`."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label:
                for channel in range(sums.shape[1]):
                    sums[label, channel] += activations[y // 4, x // 4, channel]


@kernel
def paint(
    maps: np.ndarray,
    labels: np.ndarray,
    table: np.ndarray,
    chosen: np.ndarray,
    placement: tuple[float, float, float, float],
    threshold: float,
    canvas: np.ndarray,
    count: int,
) -> int:
    """Draws the chosen labels on the picture's own grid, numbered on from `count`, and returns the new count.

    The canvas's (x, y) lies at (x * step_x + shift_x, y * step_y + shift_y) of the maps. The outline follows
    the interpolated cover, so it is finer than the maps. A label that meets no pixel is no longer `chosen`.
    """
    step_x, step_y, shift_x, shift_y = placement
    last_y, last_x = labels.shape[0] - 1, labels.shape[1] - 1
    for label in range(len(table)):
        if not chosen[label]:
            continue
        left = max(int((table[label, 2] - 1 - shift_x) / step_x), 0)
        top = max(int((table[label, 3] - 1 - shift_y) / step_y), 0)
        right = min(int((table[label, 4] + 1 - shift_x) / step_x) + 1, canvas.shape[1])
        bottom = min(int((table[label, 5] + 1 - shift_y) / step_y) + 1, canvas.shape[0])
        drawn = False
        for y in range(top, bottom):
            v = max(y * step_y + shift_y, 0.0)
            v0, v1, down = min(int(v), last_y), min(int(v) + 1, last_y), v - int(v)
            for x in range(left, right):
                u = max(x * step_x + shift_x, 0.0)
                u0, u1, across = min(int(u), last_x), min(int(u) + 1, last_x), u - int(u)
                cover = own = others = 0.0
                for row, column, weight in (
                    (v0, u0, (1 - down) * (1 - across)),
                    (v0, u1, (1 - down) * across),
                    (v1, u0, down * (1 - across)),
                    (v1, u1, down * across),
                ):
                    cover += weight * maps[row, column, 0]
                    own += weight * (labels[row, column] == label)
                    others += weight * (labels[row, column] != label and maps[row, column, 0] > threshold)
                if cover > threshold and own > 0 and own >= others and canvas[y, x] == 0:
                    canvas[y, x] = count + 1
                    drawn = True
        chosen[label] = drawn
        count += drawn
    return count
