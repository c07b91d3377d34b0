"""The learned description of a cell."""

import numpy as np

from station.imaging.resize import resized
from station.workflows.smear import networks
from station.workflows.smear.crops import absorbed, window

FIELD_UM = 19.2  # the crop has a fixed true size, so that the network sees how large a cell is
SIDE = 96


def describe(rgb: np.ndarray, glass: np.ndarray, centre: np.ndarray, mpp: float) -> np.ndarray:
    """The learned values: the mean over four turns and mirror images of the cell at (x, y)."""
    side = max(round(FIELD_UM / mpp), 2)
    left, top = (round(value - (side - 1) / 2) for value in centre)
    crop = resized(window(rgb, left, top, side, glass), SIDE, SIDE)
    across = crop.swapaxes(0, 1)
    views = np.stack([crop, crop[::-1, ::-1], across, across[::-1, ::-1]])
    return networks.run("descriptor", absorbed(views, glass))[0].mean(axis=0).ravel()
