"""The pattern of the tissue round each nucleus, from the scale of a nucleus to that of a gland.

It is read from optical density alone, in units of the picture's own contrast, so it follows neither
the stain's hue nor the lamp.
"""

import cv2
import numpy as np

from station.workflows.tissue.features import PATTERN_SCALES

CELL_UM = 2.0  # of the finest scale; each next scale doubles it
_BAND_SIGMA, _WINDOW_SIGMA = 1.3, 3.0  # in cells
_DARK_OFFSET = 4  # grey levels: keeps the noise of black from counting as density


def optical_density(grey: np.ndarray, white: float) -> np.ndarray:
    return np.log10((white + _DARK_OFFSET) / (grey + _DARK_OFFSET))


def density_map(grey: np.ndarray, mpp: float) -> tuple[np.ndarray, float]:
    """Optical density in 2 µm cells, and the grey taken for clear glass: that of the palest 0.5% of them."""
    size = [max(round(side * mpp / CELL_UM), 1) for side in grey.shape[::-1]]
    cells = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    white = float(np.searchsorted(np.bincount(cells.ravel()).cumsum(), 0.995 * cells.size))
    return optical_density(cells.astype(np.float32), white), white


def tissue_pattern(density: np.ndarray, places: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """(n, 5 × scales), for nuclei at (n, 2) `places`, as shares of the picture's width and height.

    At each scale the map is split into its detail and what is left. The columns are, scale by scale:
    - contrast: the logarithm of the detail's strength round the nucleus;
    - pallor: 1 where the detail is pale gaps in dark tissue, -1 where it is dark spots in pale tissue;
    - banding: how far the nucleus lies in a dark band;
    - palisading: above 0 where the nucleus stands across that band's edge, below 0 where it lies along it;
    - alignment: 1 where the edges round the nucleus are parallel, 0 where they run every way.
    """
    level = density / np.float32(density.std() + 1e-3)
    columns = []
    for _ in PATTERN_SCALES:
        height, width = level.shape
        x, y = (places * (width, height)).astype(int).T
        at = y * width + x
        smooth = _blurred(level, _BAND_SIGMA)
        detail = level - smooth
        power = _blurred(detail * detail, _WINDOW_SIGMA).take(at) + 1e-4
        signed_power = _blurred(detail * np.abs(detail), _WINDOW_SIGMA).take(at)
        dx, dy = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
        steepness = np.sqrt(dx * dx + dy * dy) + 1e-4  # cv2.magnitude's last bit varies from call to call
        # The slope with its angle doubled, as in `directions`, so that opposite slopes add up.
        doubled = (dx * dx - dy * dy) / steepness, 2 * dx * dy / steepness, steepness
        cosine, sine, length = (part.take(at) for part in doubled)
        palisading = (directions.real * cosine + directions.imag * sine) / length
        cosine, sine, length = (_blurred(part, _WINDOW_SIGMA).take(at) for part in doubled)
        alignment = np.hypot(cosine, sine) / length
        columns += [np.log(power) / 2, -signed_power / power, detail.take(at), palisading, alignment]
        level = cv2.resize(smooth, ((width + 1) // 2, (height + 1) // 2))
    return np.stack(columns, 1)


def _blurred(picture: np.ndarray, sigma: float) -> np.ndarray:
    side = 2 * round(2.5 * sigma) + 1
    return cv2.GaussianBlur(picture, (side, side), sigma, borderType=cv2.BORDER_REFLECT)
