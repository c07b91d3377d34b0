"""Draws nuclei found at the network's scale onto the picture's own pixels."""

import numpy as np

from station.support.kernels import kernel
from station.workflows.tissue.instances import COVER_LOGIT, Nuclei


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
