"""From a sensor's samples to 8-bit RGB."""

import math

import cv2
import numpy as np

SENSOR_BITS = (8, 10, 12, 14, 16, 24, 32)
JUDGED_PIXELS = 100_000
HOT_SHARE = 0.001  # so many of the samples may be hot pixels
DIMMEST_TOP = 0.85  # of white; where the depth is a guess, the brightest parts become at least this


def to_rgb8(samples: np.ndarray, white: float | None = None) -> np.ndarray:
    """(height, width) grey or (height, width, 3) colour samples of any type, as contiguous 8-bit RGB.

    `white` is the largest value that the sensor gives, where the camera or the file states it.
    """
    if samples.dtype != np.uint8 or white not in (None, 255):
        samples = _to_bytes(samples, white)
    if samples.ndim == 2:
        return cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB)
    return np.require(samples, requirements=["C", "W"])


def _to_bytes(samples: np.ndarray, stated: float | None) -> np.ndarray:
    # Subtracting a dark frame leaves a few values below zero; data that uses the sign goes far below.
    if samples.dtype.kind == "i" and samples.min() < np.iinfo(samples.dtype).min / 16:
        samples = samples.astype(np.float32) - np.iinfo(samples.dtype).min
    elif samples.dtype != np.uint16:
        samples = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0).clip(min=0)
    scale = 255 / _white_of(samples, stated)
    return cv2.convertScaleAbs(samples.reshape(len(samples), -1), alpha=scale).reshape(samples.shape)


def _white_of(samples: np.ndarray, stated: float | None) -> float:
    """Cameras put 10 to 14 bits into 16: at either end, with an offset, or with gains that overflow them.

    So a dim picture of one depth cannot be told from a bright one of another. Bright-field pictures have
    something near white, and that is what they are scaled by when the nearest depth would leave them dim.
    """
    step = max(math.isqrt(samples.shape[0] * samples.shape[1] // JUDGED_PIXELS), 1)
    some = samples[::step, ::step].ravel()
    unclipped = some[some != 65_535]  # lettering and stuck pixels are at the very top, whatever the depth
    top = float(np.quantile(unclipped, 1 - HOT_SHARE, method="lower")) if len(unclipped) else 65_535
    if stated and top <= stated:
        return stated
    if stated and samples.dtype == np.uint16 and _mostly(some % (65_536 // (int(stated) + 1)) == 0):
        return 65_535  # the stated bits are the upper ones
    if samples.dtype.kind == "f" and top < 2:
        return 1.0
    white = next((2.0**bits - 1 for bits in SENSOR_BITS if top < 2**bits), top)
    if white == 255 or any(_is_stretched(some, level) for level in (white / 255, (white + 1) / 256)):
        return white
    return min(white, top / DIMMEST_TOP)


def _is_stretched(some: np.ndarray, level: float) -> bool:
    """Whether these are 8-bit values times `level`, as when a program saves a picture at a greater depth."""
    return _mostly(np.abs(some - np.rint(some / level) * level) <= 0.5)


def _mostly(passing: np.ndarray) -> bool:
    return bool(passing.mean() > 0.95)


def over_white(rgb: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """What is transparent becomes blank glass. An alpha channel of zeros is only padding."""
    if not alpha.any():
        return rgb
    opacity = to_rgb8(alpha, 255 if alpha.dtype == np.uint8 else float(alpha.max()))
    return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(rgb), opacity, scale=1 / 255))
