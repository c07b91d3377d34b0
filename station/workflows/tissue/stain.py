"""Whether a picture has the colours of haematoxylin and eosin, and an outline those of a nucleus."""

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
_LEAST_TINT = 6  # levels: in a coloured picture, what is greyer than this is lettering or dirt
_PALEST = 0.82  # of the picture's white, in green: a paler outline is noise on bare glass
_LEAST_RED = 0.33  # absorbed, against green. Haematoxylin's is about 0.9 and eosin's under 0.2.


class Palette:
    def __init__(self, rgb: np.ndarray) -> None:
        step = 1 + max(rgb.shape) // 96
        _, green, blue = rgb[::step, ::step].reshape(-1, 3).T.astype(np.int16)
        self._white = int(np.searchsorted(np.bincount(green).cumsum(), 0.995 * len(green)))
        self._coloured = bool((np.abs(green - blue) > _LEAST_TINT).mean() > 0.02)

    def densities(self, colours: np.ndarray) -> np.ndarray:
        """Of (n, 3) colours: how much green they absorb, and how much less red and blue."""
        red, green, blue = np.log((self._white + 8) / (colours + 8)).T
        return np.column_stack([green, green - red, green - blue])

    def holds_haematoxylin(self, inside: np.ndarray, around: np.ndarray) -> np.ndarray:
        """For each outline, from the (n, 3) mean colours within it and round it."""
        red, green, _ = np.log((around + 8) / (inside + 8)).T
        grey = (np.ptp(inside, axis=1) < _LEAST_TINT) & self._coloured
        eosin = (green > 0.05) & (red < _LEAST_RED * green)
        return (inside[:, 1] < _PALEST * self._white) & ~grey & ~eosin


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
