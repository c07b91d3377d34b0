"""Pictures at other sizes."""

import cv2
import numpy as np


def shrink(rgb: np.ndarray, longest_side: int) -> np.ndarray:
    """A picture that already fits is returned as it is."""
    return rescale(rgb, longest_side / max(rgb.shape[:2])) if max(rgb.shape[:2]) > longest_side else rgb


def rescale(picture: np.ndarray, factor: float) -> np.ndarray:
    height, width = picture.shape[:2]
    size = max(round(width * factor), 1), max(round(height * factor), 1)
    return cv2.resize(_halved_towards(picture, *size), size)


def resized(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """Slower than `rescale`, and averages exactly: for what is to be measured."""
    picture = _halved_towards(picture, width, height)
    shrinking = width < picture.shape[1]
    return cv2.resize(
        picture, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    )


def _halved_towards(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """Halves, which OpenCV does fastest and without aliasing, for as long as that size still fits."""
    while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return picture
