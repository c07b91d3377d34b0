"""What the nucleus network is shown. Training and the station both take it from here."""

import cv2
import numpy as np

NETWORK_MPP = 0.5
_DARK_LEVEL = 12  # below this is the surround of an eyepiece's field, not tissue
_CONTRAST_FLOOR = 0.1  # keeps the noise of blank glass from being stretched into tissue


def levelling(rgb: np.ndarray) -> np.ndarray:
    """The (3, 4) colour transform that evens out exposure, white balance and most of the contrast."""
    lit = cv2.bitwise_not(cv2.inRange(rgb, (0,) * 3, (_DARK_LEVEL,) * 3))
    mean, spread = (value.ravel() for value in cv2.meanStdDev(rgb, mask=lit))
    mean = np.maximum(mean, 1)
    gain = 1 / ((spread / mean).mean() + _CONTRAST_FLOOR)
    return np.column_stack([np.diag(gain / mean), np.full(3, -gain)])


def levelled(rgb: np.ndarray, transform: np.ndarray) -> np.ndarray:
    return cv2.transform(rgb.astype(np.float32), transform)
