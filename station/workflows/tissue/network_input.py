"""What the nucleus network is shown. Training and the station both take it from here."""

import cv2
import numpy as np

NETWORK_MPP = 0.5
_DARK_LEVEL = 12  # below this is the surround of an eyepiece's field, not tissue
_CONTRAST_FLOOR = 0.1  # keeps the noise of blank glass from being stretched into tissue
_TISSUE_DETAIL = 0.04  # a place whose detail is this share of its brightness counts in full
_MOST_SAMPLES = 30_000


def levelling(rgb: np.ndarray) -> np.ndarray:
    """The (3, 4) colour transform that evens out exposure, white balance and most of the contrast.

    Each place weighs by its detail, so the same tissue gets the same levels however much glass is in view.
    """
    step = max(round((rgb.shape[0] * rgb.shape[1] / _MOST_SAMPLES) ** 0.5), 2)
    sample = rgb[::step, ::step].astype(np.float32)
    green = cv2.extractChannel(sample, 1)
    around = cv2.blur(green, (3, 3))
    detail = cv2.blur(cv2.divide(cv2.absdiff(green, around), around + _DARK_LEVEL), (3, 3))
    weights = (np.minimum(detail / _TISSUE_DETAIL, 1) ** 2 * (green > _DARK_LEVEL)).ravel() + 1e-6
    weights /= weights.sum()
    colours = sample.reshape(-1, 3)
    mean = np.maximum(weights @ colours, 1)
    gain = 1 / (np.sqrt(weights @ (colours / mean - 1) ** 2).mean() + _CONTRAST_FLOOR)
    return np.column_stack([np.diag(gain / mean), np.full(3, -gain)])


def levelled(rgb: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """`rgb` is uint8."""
    table = np.arange(256)[:, None, None] * transform.diagonal() + transform[:, 3]
    return cv2.LUT(rgb, table.astype(np.float32))
