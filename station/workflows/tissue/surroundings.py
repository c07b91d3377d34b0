"""A nucleus among its neighbours: spacing, polarity, crowding, territory."""

import cv2
import numpy as np

from station.support.kernels import kernel
from station.workflows.tissue.architecture import CELL_UM
from station.workflows.tissue.shape import Census

NEIGHBOURS = 6
CROWDING_UM = 10.0  # the standard deviation of the window that crowding is read in
_CROWDING_CELLS = 2.5  # to that length
TERRITORY_UM = 30.0  # tissue further than this from every nucleus is nobody's
_GLASS_DENSITY = 0.035


def nearest_nuclei(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each centre's six nearest others, and their distances; a missing one is itself, at 0."""
    order = np.argsort(centres[:, 1])
    rows = np.repeat(np.arange(len(order)), NEIGHBOURS).reshape(-1, NEIGHBOURS)
    squares = np.full(rows.shape, np.inf)
    _sweep(centres[order, 0], centres[order, 1], rows, squares)
    back = np.argsort(order)
    return order[rows][back], np.sqrt(np.where(np.isfinite(squares), squares, 0))[back]


def polarity_loss(directions: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """0 where a nucleus and its neighbours are long and parallel, towards 1 where they point every way."""
    together = np.abs(directions + directions[neighbours].sum(1))
    return 1 - together / (np.abs(directions) + np.abs(directions)[neighbours].sum(1) + 1e-3)


def crowding(census: Census, width: int, height: int, mpp: float) -> np.ndarray:
    """The share of the picture round each nucleus that nuclei cover."""
    across, down = (max(round(side * mpp * _CROWDING_CELLS / CROWDING_UM), 1) for side in (width, height))
    x, y = ((census.centres + 0.5) * (across / width, down / height)).astype(int).T
    cover = np.bincount(y * across + x, census.area, across * down) * (across * down / (width * height))
    cover = cover.reshape(down, across).astype(np.float32)
    return cv2.GaussianBlur(cover, (0, 0), _CROWDING_CELLS, borderType=cv2.BORDER_REFLECT)[y, x]


def territories(density: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The share of the picture that is tissue nearest to each nucleus, so that areas add up over nuclei.

    `density` is `architecture.density_map`, and `places` are shares of its width and height.
    """
    x, y = (places * density.shape[::-1]).astype(int).T
    elsewhere = np.ones(density.shape, np.uint8)
    elsewhere[y, x] = 0
    distances, cells = cv2.distanceTransformWithLabels(
        elsewhere, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    stained = cv2.blur(density, (3, 3)) > _GLASS_DENSITY
    counts = np.bincount(cells[stained & (distances < TERRITORY_UM / CELL_UM)], minlength=len(places) + 1)
    owners = cells[y, x]
    return counts[owners] / np.bincount(owners)[owners] / density.size


@kernel
def _sweep(x: np.ndarray, y: np.ndarray, rows: np.ndarray, squares: np.ndarray) -> None:
    """`y` ascends, so the search up and down stops once y alone is too far."""
    for i in range(len(x)):
        for step in range(-1, 2, 2):
            j = i + step
            while 0 <= j < len(x) and (y[j] - y[i]) * (y[j] - y[i]) < squares[i, NEIGHBOURS - 1]:
                square = (x[j] - x[i]) * (x[j] - x[i]) + (y[j] - y[i]) * (y[j] - y[i])
                place = NEIGHBOURS - 1
                if square < squares[i, place]:
                    while place > 0 and square < squares[i, place - 1]:
                        squares[i, place], rows[i, place] = squares[i, place - 1], rows[i, place - 1]
                        place -= 1
                    squares[i, place], rows[i, place] = square, j
                j += step
