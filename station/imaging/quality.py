"""Whether a picture is fit to measure."""

from collections.abc import Iterator

import cv2
import msgspec
import numpy as np

from station.imaging.focus import sharpness
from station.imaging.frame import Frame
from station.imaging.limits import COARSEST_MPP
from station.imaging.resize import rescale, shrink

SMALLEST_SIDE = 32
NARROWEST = 100  # length over breadth
THUMBNAIL_SIDE = 128
FOCUS_SIDE = 1536  # the focus of a larger picture is judged on a window of this size
FINEST_FOCUS_MPP = 0.26  # finer pixels are first merged, which saves time and averages noise
IN_FOCUS = 0.5
LEAST_TISSUE = 0.01
TOO_DARK, DIM = 0.2, 0.5
SEVERE_CAST = 1.4
SEVERE_VIGNETTING = 0.65


class Quality(msgspec.Struct, frozen=True):
    focus: float  # 0 to 1; below IN_FOCUS is out of focus
    exposure: float  # 0 to 1: the level of the brightest parts
    tissue: float  # 0 to 1: the share of the picture that is not blank glass
    problem: str | None = None  # why the field is left out of the suggestion
    warnings: tuple[str, ...] = ()


def judge(frame: Frame) -> Quality:
    height, width = frame.rgb.shape[:2]
    if min(height, width) < max(SMALLEST_SIDE, max(height, width) / NARROWEST):
        return Quality(0.0, 0.0, 0.0, f"too small or narrow: {width}×{height} pixels")
    small = rescale(frame.rgb, min(THUMBNAIL_SIDE / (height * width) ** 0.5, 1))
    red, green, blue = planes = cv2.split(small)
    brightest = cv2.max(cv2.max(red, green), blue)
    white = [_level(plane, 0.99) for plane in planes]
    exposure = max(white) / 255
    structure = _structure(green)
    # Both stains take green most. Smooth cytoplasm has no structure, but is darker in green than glass.
    stained = (green < 0.8 * white[1]) & (green < 0.85 * brightest)
    blank = structure.mean() < LEAST_TISSUE
    tissue = float((structure if blank else structure | stained).mean())
    focus = 0.0 if blank else _focus(frame, structure)
    clipped = float((brightest >= 254).mean())

    problem = None
    if frame.mpp and frame.mpp > COARSEST_MPP:
        problem = f"too coarse for nuclei: {frame.mpp:.3g} µm per pixel, and at most {COARSEST_MPP:g} will do"
    elif exposure < TOO_DARK:
        problem = "too dark: turn the lamp up"
    elif blank:
        problem = "blank glass: there is no tissue in view"
    elif clipped > 0.5 and _level(brightest, 0.005) > 200:
        problem = "overexposed: even the darkest parts are washed out"
    elif focus < IN_FOCUS:
        problem = "out of focus"
    warnings = tuple(_lighting_faults(green, brightest, white))
    if not blank and cv2.norm(brightest, green, cv2.NORM_INF) < 2:
        warnings += ("The picture has no colour, so the stains cannot be told apart.",)
    return Quality(round(focus, 3), round(exposure, 3), round(tissue, 3), problem, warnings)


def _level(plane: np.ndarray, share: float) -> int:
    """The level that this share of the pixels does not exceed."""
    return int(np.searchsorted(np.bincount(plane.ravel()).cumsum(), share * plane.size))


def _structure(green: np.ndarray) -> np.ndarray:
    """Where the picture changes from place to place, as uneven light does not."""
    smooth = cv2.blur(green.astype(np.float32), (3, 3))
    around = cv2.blur(smooth, (7, 7))
    contrast = (np.abs(smooth - around) > 0.012 * around + 0.8).astype(np.float32)
    inner = cv2.copyMakeBorder(contrast[3:-3, 3:-3], 3, 3, 3, 3, cv2.BORDER_REFLECT)
    return cv2.blur(inner, (5, 5)) > 0.3


def _focus(frame: Frame, structure: np.ndarray) -> float:
    grey, mpp = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY), frame.mpp
    while mpp and mpp < FINEST_FOCUS_MPP and grey.size > 2**20:
        grey, mpp = shrink(grey, max(grey.shape) // 2), 2 * mpp
    if max(grey.shape) > FOCUS_SIDE:
        pitch = grey.shape[1] / structure.shape[1]
        side = max(round(FOCUS_SIDE / pitch), 1)
        filled = cv2.blur(
            structure.astype(np.float32), (side, side), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT
        )
        corner = np.array(cv2.minMaxLoc(filled)[3][::-1]) * pitch
        top, left = np.minimum(corner, np.subtract(grey.shape, FOCUS_SIDE)).clip(min=0).astype(int)
        grey = grey[top : top + FOCUS_SIDE, left : left + FOCUS_SIDE]
    return sharpness(grey, mpp)


def _lighting_faults(green: np.ndarray, brightest: np.ndarray, white: list[int]) -> Iterator[str]:
    if max(white) < DIM * 255:
        yield "The lamp is dim."
    if ((brightest >= 254) & (green < 0.94 * white[1])).mean() > 0.35 or (green >= 254).mean() > 0.5:
        yield "Much of the picture is clipped to white: lower the exposure."
    if (brightest <= 4).mean() > 0.1:
        yield "Much of the picture is clipped to black."
    # A field without glass is pink or purple at its brightest, so a lack of green alone proves no cast.
    if max(white) > SEVERE_CAST * min(white[0], white[2]):
        yield "The colour cast is severe: set the white balance, or calibrate on blank glass."
    down, across = (max(side // 10, 1) for side in brightest.shape)
    corners = [brightest[::up, ::back][:down, :across] for up in (1, -1) for back in (1, -1)]
    middle = brightest[down:-down, across:-across]
    if max(_level(corner, 0.9) for corner in corners) < SEVERE_VIGNETTING * _level(middle, 0.75):
        yield "The corners are dark (vignetting): calibrate on blank glass."
