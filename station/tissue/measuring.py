"""From outlines to one row of features a nucleus, in the order of `features.DEFAULT_FEATURES`."""

import cv2
import numpy as np

from station.tissue.features import PAPER_MPP, TEXTURE_MPP
from station.tissue.shape import Census, ellipses, outline_features
from station.tissue.surroundings import CELL_UM, nearest_nuclei, polarity_loss, surroundings
from station.tissue.texture import texture_features

LYMPHOCYTE_AREA_UM2, LYMPHOCYTE_ELONGATION = 28.0, 1.5  # at most
SPINDLE_ELONGATION, SPINDLE_CROWDING = 2.5, 0.2  # at least, at most


def paper_values(
    rgb: np.ndarray,
    labels: np.ndarray,
    census: Census,
    mpp: float,
    unit: float,
    texture_mpp: float = PAPER_MPP,
) -> np.ndarray:
    """(n, 36). `mpp` may be an estimate, so sizes are given in `unit`s a pixel: 1 for an unknown scale."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    texture = texture_features(grey, labels, census, texture_mpp / mpp)
    return np.hstack(
        [census.area[:, None] * unit**2, outline_features(labels, census, mpp), texture], dtype=np.float32
    )


def default_values(
    rgb: np.ndarray, labels: np.ndarray, census: Census, mpp: float, unit: float, embedding: np.ndarray
) -> np.ndarray:
    """(n, len(DEFAULT_FEATURES)); the arguments are those of `paper_values`."""
    length, width, directions = ellipses(census)
    elongation = length / width
    neighbours, distances = nearest_nuclei(census.centres)
    size = [max(round(side * mpp / CELL_UM), 1) for side in labels.shape[::-1]]
    coarse = cv2.resize(
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA
    ) + np.float32(1)
    white = np.percentile(coarse, 99.5)
    density = np.log10(white / (census.colour @ (0.299, 0.587, 0.114) + 1))
    crowding, around = surroundings(labels, np.log10(white / coarse), census, mpp).T
    lymphocyte = (census.area * mpp**2 < LYMPHOCYTE_AREA_UM2) & (elongation < LYMPHOCYTE_ELONGATION)
    lymphocyte &= density > np.median(density)
    spindle = (elongation > SPINDLE_ELONGATION) & (crowding < SPINDLE_CROWDING)
    log_area = np.log(census.area)
    beyond = (
        length * unit,
        width * unit,
        elongation,
        density,
        density - around,
        distances[:, :3].mean(1) * unit,
        np.abs(log_area[neighbours] - log_area[:, None]).mean(1),
        polarity_loss(directions, neighbours),
        crowding,
        ~(lymphocyte | spindle),
    )
    paper = paper_values(rgb, labels, census, mpp, unit, TEXTURE_MPP)
    return np.hstack([paper, np.stack(beyond, 1), embedding], dtype=np.float32)
