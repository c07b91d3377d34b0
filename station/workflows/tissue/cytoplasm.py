"""What lies round each nucleus. Cytoplasm or collagen tells much about its type."""

import numpy as np

from station.support.kernels import float_kernel
from station.workflows.tissue.instances import Nuclei
from station.workflows.tissue.network_version import EMBEDDING_SIZE

REACH_PX = 20  # of the network's pixels: 10 µm
_SUMS = 17


def describe(nuclei: Nuclei, picture: np.ndarray, activations: np.ndarray) -> np.ndarray:
    """A row a nucleus, from the levelled `picture`. The first three columns are its own mean colour.

    The others are of what is not nucleus within reach: its colour, how that varies, how much of it there is,
    its fine and coarse grain, whether the grain runs one way, and the network's activations there.
    """
    count = len(nuclei.areas)
    sums, pooled = np.zeros((count, _SUMS), np.float32), np.zeros((count, EMBEDDING_SIZE), np.float32)
    _add_up(nuclei.labels, nuclei.centres, nuclei.boxes, picture, activations, sums, pooled)
    own, free, seen = sums[:, :3] / nuclei.areas[:, None], sums[:, 3:4] + 1e-3, sums[:, 4:5] + 1e-3
    colour, squares = sums[:, 5:8] / free, sums[:, 8:11] / free
    xx, yy, xy, coarse, chroma, pale = (sums[:, 11:] / free).T
    pooled.reshape(count, EMBEDDING_SIZE // 4, 4).sort()  # as in `instances.pool`
    grain = (
        np.log(xx + yy + 1e-3),
        np.hypot(xx - yy, 2 * xy) / (xx + yy + 1e-3),
        np.log(coarse + 1e-3),
        np.log(chroma + 1e-3),
        pale,
        np.log(np.maximum(squares[:, 1] - colour[:, 1] ** 2, 0) + 1e-3),
    )
    spread = np.sqrt(np.maximum(squares - colour**2, 0))
    return np.hstack([own, colour, spread, free / seen, np.stack(grain, 1), pooled / free], dtype=np.float32)


@float_kernel
def _add_up(
    labels: np.ndarray,
    centres: np.ndarray,
    boxes: np.ndarray,
    picture: np.ndarray,
    activations: np.ndarray,
    sums: np.ndarray,
    pooled: np.ndarray,
) -> None:
    height, width = labels.shape
    for row in range(len(centres)):
        total = sums[row]
        for y in range(boxes[row, 1], boxes[row, 3] + 1):
            for x in range(boxes[row, 0], boxes[row, 2] + 1):
                if labels[y, x] == row + 1:
                    for channel in range(3):
                        total[channel] += picture[y, x, channel]
        across, down = centres[row, 0], centres[row, 1]
        # One pixel in each of the network's 4×4 cells.
        for y in range(max(down - REACH_PX, 0) // 4 * 4 + 2, min(down + REACH_PX + 1, height - 2), 4):
            for x in range(max(across - REACH_PX, 0) // 4 * 4 + 2, min(across + REACH_PX + 1, width - 2), 4):
                if (x - across) ** 2 + (y - down) ** 2 > REACH_PX**2:
                    continue
                total[4] += 1
                if labels[y, x] | labels[y - 2, x] | labels[y + 2, x] | labels[y, x - 2] | labels[y, x + 2]:
                    continue
                total[3] += 1
                for channel in range(3):
                    total[5 + channel] += picture[y, x, channel]
                    total[8 + channel] += picture[y, x, channel] ** 2
                green = picture[y, x, 1]
                dx, dy = (
                    picture[y, x + 1, 1] - picture[y, x - 1, 1],
                    picture[y + 1, x, 1] - picture[y - 1, x, 1],
                )
                ring = (
                    picture[y, x + 2, 1] + picture[y, x - 2, 1] + picture[y + 2, x, 1] + picture[y - 2, x, 1]
                )
                total[11] += dx * dx
                total[12] += dy * dy
                total[13] += dx * dy
                total[14] += (ring / 4 - green) ** 2
                total[15] += (picture[y, x, 0] - picture[y, x, 2]) ** 2
                total[16] += green > 1.2
                cell, pool = activations[y // 4, x // 4], pooled[row]
                for channel in range(len(pool)):
                    pool[channel] += cell[channel]
