"""Where the leukocytes are, and the scale of the picture, with red cells as the ruler."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from station.imaging.resize import resized
from station.workflows.smear import networks
from station.workflows.smear.crops import absorbed

WORKING_MPP = 0.4
STRIDE = 4  # working pixels to one value of the map of centres
_TILE, _MARGIN = 512, 48  # in working pixels; tiles keep the network's memory level
_SURVEY_SIDE = 128
_LOST_ERROR, _LEAST_FIELD_UM = 0.27, 7  # readings of the ruler that blood does not give


class Survey(NamedTuple):
    mpp: float
    error: float  # the expected error of log(mpp)
    tissue: float  # the logit of being a section rather than blood; typically -12 for blood, 4 for H&E


def _look(rgb: np.ndarray, glass: np.ndarray) -> list[np.ndarray]:
    height, width = rgb.shape[:2]
    padded = np.pad(absorbed(rgb[None], glass), ((0, 0), (0, 0), (0, -height % 16), (0, -width % 16)))
    return [output[0] for output in networks.run("finder", padded)]


def _shrunk(rgb: np.ndarray, zoom: float) -> np.ndarray:
    return resized(rgb, max(round(rgb.shape[1] * zoom), 1), max(round(rgb.shape[0] * zoom), 1))


def _survey_at(
    rgb: np.ndarray, glass: np.ndarray, zoom: float, spots: list[tuple[float, float]]
) -> list[Survey]:
    """Readings at one zoom, from windows at the given fractions of the way across and down."""
    height, width = rgb.shape[:2]
    side = round(_SURVEY_SIDE / zoom)
    corners = {(int(max(width - side, 0) * x), int(max(height - side, 0) * y)) for x, y in spots}
    readings = []
    for left, top in sorted(corners):
        scale, log_error, tissue = _look(_shrunk(rgb[top : top + side, left : left + side], zoom), glass)[1]
        readings.append(Survey(WORKING_MPP * zoom * np.exp(scale), np.exp(log_error), tissue))
    return readings


def _pooled(readings: list[Survey]) -> Survey:
    mpp, error, tissue = np.array(readings).T
    middle = np.quantile(np.log(mpp), 0.5, weights=error**-2.0, method="inverted_cdf")
    agree = np.abs(np.log(mpp) - middle) < 0.3
    pooled = np.exp(np.average(np.log(mpp[agree]), weights=error[agree] ** -2.0))
    return Survey(float(pooled), float(error[agree].min()), float(tissue.mean()))


def survey(rgb: np.ndarray, glass: np.ndarray) -> Survey:
    """Reads the scale roughly at every octave, then closely at the scale that the network knows best."""
    shortest = min(rgb.shape[:2])
    zooms = 48 / shortest * 2.0 ** np.arange(max(int(np.log2(shortest / 32)), 0) + 1)
    octaves = [_survey_at(rgb, glass, zoom, [(0.5, 0.5)])[0] for zoom in zooms]
    zoom = float(np.clip(_pooled(octaves).mpp / WORKING_MPP, 24 / shortest, 4))
    close = _pooled(_survey_at(rgb, glass, zoom, list(product((0.15, 0.85), (0.15, 0.85)))))
    # A section seen from afar can pass for one large cell, and then the close look means nothing.
    tissue = _pooled(octaves[1:] or octaves).tissue
    lost = close.error > _LOST_ERROR or close.mpp * shortest < _LEAST_FIELD_UM
    return close._replace(tissue=tissue if lost else (tissue + close.tissue) / 2)


def centres(rgb: np.ndarray, glass: np.ndarray, mpp: float, least_heat: float) -> np.ndarray:
    """(n, 3): x and y of the likely leukocytes in the picture's own pixels, and their heat. Hottest first."""
    small = _shrunk(rgb, mpp / WORKING_MPP)
    height, width = small.shape[:2]
    heat = np.zeros((-(-height // STRIDE), -(-width // STRIDE)), np.float32)
    for y, x in product(range(0, height, _TILE), range(0, width, _TILE)):
        top, left = max(y - _MARGIN, 0), max(x - _MARGIN, 0)
        logits = _look(small[top : y + _TILE + _MARGIN, left : x + _TILE + _MARGIN], glass)[0]
        tile = heat[y // STRIDE : (y + _TILE) // STRIDE, x // STRIDE : (x + _TILE) // STRIDE]
        logits = logits[(y - top) // STRIDE :, (x - left) // STRIDE :][: tile.shape[0], : tile.shape[1]]
        tile[:] = (1 + np.tanh(logits / 2)) / 2
    rows, columns = np.nonzero((heat >= least_heat) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
    order = np.argsort(-heat[rows, columns], kind="stable")
    found = (np.column_stack([columns, rows])[order] + 0.5) * STRIDE * rgb.shape[1] / width
    return np.column_stack([np.minimum(found, np.array(rgb.shape[1::-1]) - 1), heat[rows, columns][order]])
