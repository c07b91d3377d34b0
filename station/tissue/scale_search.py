"""Finds a picture's scale from its nuclei."""

import numpy as np

from station.tissue.network_input import NETWORK_MPP
from station.tissue.tiling import outline

TYPICAL_AREA_UM2 = 28
PROBE_PX = 256


def find_mpp(rgb: np.ndarray) -> float:
    best, most = NETWORK_MPP, 0.0
    for mpp in (0.125, 0.25, 0.5, 1.0, 2.0):
        side = round(PROBE_PX * NETWORK_MPP / mpp)
        top, left = (max((length - side) // 2, 0) for length in rgb.shape[:2])
        nuclei = outline(rgb[top : top + side, left : left + side], mpp)
        evidence = (nuclei.areas_um2 * (nuclei.confidences > 0.85)).sum() / (nuclei.labels.size * mpp**2)
        if evidence > most:
            best, most = mpp * float(np.sqrt(TYPICAL_AREA_UM2 / np.median(nuclei.areas_um2))), evidence
    return min(best, 2.5)
