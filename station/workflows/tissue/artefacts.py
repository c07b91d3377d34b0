"""The parts of a picture where no nucleus can be trusted: bubbles, folds, ink and lettering."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

CELL_UM = 1.0
MARGIN_UM = 4  # round each artefact, where a nucleus would be cut or distorted
# Brightness is a share of the picture's white.
_BLACK, _BLACK_TINT = 0.2, 0.045
_LONGER_THAN_A_NUCLEUS_UM = 30
_THICKEST_RIM_UM = 14
_FOLD_LENGTH_UM = 100
_FOLD_DENSITY, _FOLD_OVER_TISSUE = 0.7, 1.5  # at least, even between its nuclei; in natural logarithms


class Artefacts(NamedTuple):
    mask: np.ndarray  # uint8, over the whole picture in cells of its own
    kinds: list[str]

    def cover(self, places: np.ndarray) -> np.ndarray:
        """Which of (n, 2) places they hide. Places are shares of the picture's width and height."""
        size = np.array(self.mask.shape[::-1])
        x, y = np.clip((places * size).astype(int), 0, size - 1).T
        return self.mask[y, x] > 0

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.kinds:
            return ()
        share = max(np.count_nonzero(self.mask) / self.mask.size, 0.01)
        return (f"{share:.0%} of the picture is left out: {', '.join(self.kinds)}.",)


def find_artefacts(rgb: np.ndarray, mpp: float) -> Artefacts:
    if mpp < CELL_UM:
        size = [max(round(side * mpp / CELL_UM), 1) for side in rgb.shape[1::-1]]
        rgb, mpp = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), CELL_UM
    red, green, blue = cv2.split(rgb)
    brightest, dimmest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    white = float(np.searchsorted(np.bincount(brightest[::3, ::3].ravel()).cumsum(), brightest.size / 9.1))
    black = (brightest < _BLACK * white) & (brightest - dimmest < _BLACK_TINT * white)
    mask: np.ndarray = np.zeros(black.shape, np.uint8)
    kinds = []

    for outline in _long_pieces(black, _LONGER_THAN_A_NUCLEUS_UM / mpp, join=True):
        if (bubble := _bubble_within(outline, black, mpp)) is not None:
            cv2.fillConvexPoly(mask, bubble, 1)
            kinds.append("a bubble")
        else:
            piece = _filled(outline, black.shape) & black
            mask |= piece
            if not _is_surround(piece):
                kinds.append("ink or lettering")

    # Green or blue. Both stains pass more red than green, and glass under a cast is far brighter.
    marker = (cv2.subtract(green, red) > 0.12 * white) & (red < 0.4 * white)
    for outline in _long_pieces(marker, _LONGER_THAN_A_NUCLEUS_UM / mpp):
        mask |= _filled(outline, black.shape) & marker
        kinds.append("ink or lettering")

    for outline in _folds(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), mask, mpp):
        mask |= _filled(outline, black.shape)
        kinds.append("a fold")

    if kinds:
        reach = 2 * round(MARGIN_UM / mpp) + 1
        mask = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
    return Artefacts(mask, list(dict.fromkeys(kinds)))


def _folds(grey: np.ndarray, taken: np.ndarray, mpp: float) -> Iterator[np.ndarray]:
    """Long, straight bands that are far denser than the rest of the tissue."""
    darker = np.bincount(grey[::2, ::2].ravel()).cumsum()
    white = int(np.searchsorted(darker, 0.995 * darker[-1]))
    tissue = int(np.searchsorted(darker, darker[int(0.9 * white)] / 2))
    level = (white + 4) * min(np.exp(-_FOLD_DENSITY), ((tissue + 4) / (white + 4)) ** _FOLD_OVER_TISSUE) - 4
    window = np.ones((round(4.5 / mpp) | 1,) * 2, np.uint8)
    dense = (cv2.dilate(cv2.blur(grey, window.shape), window) < level) & (taken == 0)
    joined = cv2.morphologyEx(dense.view(np.uint8), cv2.MORPH_CLOSE, window, iterations=2)
    for outline in _long_pieces(joined, _FOLD_LENGTH_UM / mpp):
        narrow, long = sorted(cv2.minAreaRect(outline)[1])
        if long > 3.5 * narrow and cv2.contourArea(outline) > max(narrow / 2, 4 / mpp) * long:
            yield cv2.convexHull(outline)


def _long_pieces(found: np.ndarray, length: float, join: bool = False) -> Iterator[np.ndarray]:
    """The outlines of connected pieces at least that long. With `join`, slight gaps are bridged."""
    if np.count_nonzero(found) < length:
        return
    picture: np.ndarray = found.view(np.uint8)
    picture = cv2.dilate(picture, np.ones((3, 3), np.uint8)) if join else picture
    for outline in cv2.findContours(picture, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if len(outline) > length and math.hypot(*cv2.boundingRect(outline)[2:]) >= length:
            yield outline


def _filled(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.drawContours(np.zeros(shape, np.uint8), [outline], 0, (1,), cv2.FILLED)


def _bubble_within(outline: np.ndarray, black: np.ndarray, mpp: float) -> np.ndarray | None:
    """What a thin, round, black rim encloses. The picture's edge may cut it."""
    y, x = np.nonzero(_filled(outline, black.shape) & black)
    terms = np.column_stack([2 * x, 2 * y, np.ones(len(x))])
    across, down, rest = np.linalg.lstsq(terms, x**2 + y**2)[0]
    radius = max(rest + across**2 + down**2, 0) ** 0.5
    thickness = 12**0.5 * np.hypot(x - across, y - down).std()
    hull = cv2.convexHull(outline)
    if not 3 * len(x) < cv2.contourArea(hull) < 0.75 * black.size:  # a line, a blot or the picture's frame
        return None
    if thickness < min(_THICKEST_RIM_UM / mpp, radius / 2) and radius < 2 * max(black.shape):
        return np.array(cv2.ellipse2Poly((round(across), round(down)), (round(radius),) * 2, 0, 0, 360, 5))
    return hull if thickness < radius / 2 and radius < max(black.shape) else None


def _is_surround(piece: np.ndarray) -> bool:
    """The dark corners round an eyepiece's field are no fault."""
    return bool(piece[[0, 0, -1, -1], [0, -1, 0, -1]].any())
