"""Whether a picture has the colours of haematoxylin and eosin."""

import cv2
import numpy as np

CELL_UM = 2.0
_MOST_CELLS = 12_000
_DENSITY = -np.log((np.arange(256, dtype=np.float32) + 12) / 267)
_STAINED = 0.5  # the sum of the three densities
_BLACK = 2.2
_FEWEST_STAINED = 200  # cells
_MOST_FOREIGN = 0.4  # of the stained cells; in H&E it is under 0.3, and nearly always 0
_FAINTEST_SPOTS = 0.25  # fainter ones are a sensor's noise
_SWAPPED = -0.04


def stain_problem(rgb: np.ndarray, mpp: float) -> str | None:
    """Both stains absorb green most, and nuclei absorb more red than their cytoplasm does."""
    step = max(round(CELL_UM / mpp), round((rgb.shape[0] * rgb.shape[1] / _MOST_CELLS) ** 0.5), 1)
    density = cv2.LUT(np.ascontiguousarray(rgb[::step, ::step]), _DENSITY)
    detail = (density - cv2.blur(density, (7, 7))).reshape(-1, 3)
    planes = np.ascontiguousarray(density.reshape(-1, 3).T)
    palest = planes.shape[1] // 100
    planes -= np.partition(planes, palest)[:, palest].min()
    black = cv2.dilate(cv2.inRange(density, (_BLACK,) * 3, (9,) * 3), np.ones((9, 9), np.uint8))
    stained = (planes.sum(0) > _STAINED) & (black.ravel() == 0)  # nor near an eyepiece's dark surround
    if np.count_nonzero(stained) < _FEWEST_STAINED:
        return None
    red, green, blue = planes[:, stained]
    darkness = np.maximum(detail[:, 0] + detail[:, 2], 0) ** 2 * stained
    spots = darkness @ detail / (darkness.sum() + 1e-9)  # the colour of dark detail
    if spots.sum() < _FAINTEST_SPOTS:
        return None
    # A lamp's cast tints the whole picture but not its detail, so both must look foreign.
    brown = ((blue > 1.08 * green) & (green > red)).mean() > _MOST_FOREIGN and spots[2] > spots[1]
    blue_green = (red > 1.05 * green).mean() > _MOST_FOREIGN and spots[0] > spots[1]
    if brown or blue_green:
        return f"Not H&E: the stain is {'brown' if brown else 'blue or green'}, and only H&E can be measured"
    bluer_spots = (spots[0] - spots[2]) / spots.sum()
    bluer_tissue = np.median((red - blue) / (red + green + blue))
    if bluer_spots < 0 and bluer_spots - bluer_tissue / 2 < _SWAPPED:
        return "Red and blue look swapped: nuclei are redder than their cytoplasm; check the camera's colours"
    return None
