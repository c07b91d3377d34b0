"""From a sensor's samples to 8-bit RGB."""

import cv2
import numpy as np

SENSOR_BITS = (8, 10, 12, 14, 16, 24, 32)


def to_rgb8(samples: np.ndarray, bits: int | None = None) -> np.ndarray:
    """(height, width) grey or (height, width, 3) colour samples of any type, as contiguous 8-bit RGB.

    Cameras put 10, 12 or 14 bits into 16 without saying so. Where `bits` is not given it is the
    smallest sensor depth that holds the brightest sample.
    """
    if samples.dtype != np.uint8 or bits not in (None, 8):
        samples = _to_bytes(samples, bits)
    if samples.ndim == 2:
        return cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB)
    return np.require(samples, requirements=["C", "W"])


def _to_bytes(samples: np.ndarray, bits: int | None) -> np.ndarray:
    if samples.dtype.kind == "i" and samples.min() < 0:
        samples = samples.astype(np.float32) - np.iinfo(samples.dtype).min
    elif samples.dtype != np.uint16:
        samples = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0).clip(min=0)
    brightest = float(samples.max())
    if bits is not None:
        white = 2.0**bits - 1
    elif samples.dtype.kind == "f" and brightest < 2:
        white = 1.0
    else:
        white = next((2.0**depth - 1 for depth in SENSOR_BITS if brightest < 2**depth), brightest)
    return cv2.convertScaleAbs(samples.reshape(len(samples), -1), alpha=255 / white).reshape(samples.shape)


def over_white(rgb: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """What is transparent becomes blank glass. An alpha channel of zeros is only padding."""
    opacity = to_rgb8(alpha)
    if not opacity.any():
        return rgb
    return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(rgb), opacity, scale=1 / 255))
