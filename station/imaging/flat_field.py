"""Evens out the lamp and balances white, from a view of blank glass."""

from functools import lru_cache

import cv2
import msgspec
import numpy as np

from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.resize import shrink
from station.support.packing import unpack

GLASS_LEVEL = 240  # what blank glass becomes, with room for noise below 255
MAP_SIDE = 96
DARKEST_GLASS = 40
MAX_GAIN = 8
GAIN_STEPS = 4096


class FlatField(msgspec.Struct, frozen=True):
    width: int  # of the pictures that it fits
    height: int
    gains: np.ndarray  # (rows, columns, 3) uint16, in 1/GAIN_STEPS


def from_blank(rgb: np.ndarray) -> FlatField:
    small = shrink(rgb, 2 * MAP_SIDE)
    if np.median(small, axis=(0, 1)).min() < DARKEST_GLASS:
        raise StationError("the blank view is too dark: turn the lamp up, or move to clear glass")
    # A median follows any vignetting, and no tissue. A few specks of dust are allowed.
    smooth = cv2.medianBlur(small, 31)
    if (cv2.absdiff(small, smooth) > 0.04 * smooth + 3).any(axis=2).mean() > 0.01:
        raise StationError("the view is not blank: move to clear glass with no tissue on it")
    if (small >= 254).any(axis=2).mean() > 0.05:
        raise StationError("the blank view is clipped to white: turn the lamp or the exposure down")
    glass = shrink(cv2.medianBlur(small, 5).astype(np.float32), MAP_SIDE)
    gains = GLASS_LEVEL / np.maximum(glass, GLASS_LEVEL / MAX_GAIN)
    return FlatField(rgb.shape[1], rgb.shape[0], np.rint(gains * GAIN_STEPS).astype(np.uint16))


def correct(rgb: np.ndarray, flat: FlatField) -> np.ndarray:
    height, width = rgb.shape[:2]
    if (width, height) != (flat.width, flat.height):
        raise StationError(
            f"the blank field is {flat.width}×{flat.height} and the picture {width}×{height}: calibrate again"
        )
    gains = _full_size(flat.gains.tobytes(), flat.gains.shape, width, height)
    return cv2.multiply(rgb, gains, scale=1 / GAIN_STEPS, dtype=cv2.CV_8U)


def corrected(frame: Frame, flat_field: bytes | None) -> Frame:
    """`flat_field` is a packed `FlatField`, as it is stored."""
    if flat_field is None:
        return frame
    return msgspec.structs.replace(frame, rgb=correct(frame.rgb, unpack(flat_field, FlatField)))


@lru_cache(maxsize=1)
def _full_size(gains: bytes, shape: tuple[int, ...], width: int, height: int) -> np.ndarray:
    return cv2.resize(np.frombuffer(gains, np.uint16).reshape(shape), (width, height))
