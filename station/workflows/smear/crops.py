"""Pictures as the networks see them: square crops at a chosen scale, relative to the bare glass."""

import cv2
import numpy as np


def absorbed(pictures: np.ndarray, glass: np.ndarray) -> np.ndarray:
    """(n, height, width, 3) RGB as (n, 3, height, width) float32: 0 on glass, 1 where no light passes."""
    planes = np.ascontiguousarray(pictures.transpose(0, 3, 1, 2), np.float32)
    planes *= -1 / glass.astype(np.float32)[:, None, None]
    planes += 1
    return planes.clip(-0.15, 1, out=planes)  # glare


def window(rgb: np.ndarray, left: int, top: int, side: int, fill: np.ndarray) -> np.ndarray:
    """A square of the picture, with `fill` wherever it overhangs."""
    height, width = rgb.shape[:2]
    inside = rgb[max(top, 0) : top + side, max(left, 0) : left + side]
    margins = max(-top, 0), max(top + side - height, 0), max(-left, 0), max(left + side - width, 0)
    return cv2.copyMakeBorder(inside, *margins, cv2.BORDER_CONSTANT, value=fill.tolist())


def luv(rgb: np.ndarray, white: np.ndarray) -> np.ndarray:
    """Floating-point CIE L*u*v*, with `white` as the white point. OpenCV's 8-bit form rescales the axes."""
    return cv2.cvtColor(np.minimum(rgb / white.astype(np.float32), 1), cv2.COLOR_RGB2Luv)
