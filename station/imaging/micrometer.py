"""The scale, from a picture of a stage micrometer: dark, evenly spaced ticks at any angle."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from station.errors import StationError
from station.imaging.resize import shrink

WORKING_SIDE = 2048
BAND = 6  # rows averaged into one profile across the ticks
FEWEST_TICKS = 5
FINEST_PERIOD_PX = 4.0
FAINTEST_TICK = 0.06  # the share of the light that it takes


class Ticks(NamedTuple):
    centres: np.ndarray
    period: float
    width: float
    darkness: float


def measure_mpp(rgb: np.ndarray, division_um: float) -> float:
    """µm per pixel, where the finest ticks are `division_um` apart."""
    if not (math.isfinite(division_um) and division_um > 0):
        raise StationError(f"a division is a positive number of µm, not {division_um}")
    darkness = _darkness(shrink(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), WORKING_SIDE))
    turned = [_turned(darkness, degrees) for degrees in _directions(darkness)]
    rulers = [(ticks, picture) for picture in turned for ticks in _rulers(picture)]
    if not rulers:
        raise StationError(
            f"no ruler found: the picture must show at least {FEWEST_TICKS} evenly spaced ticks, in focus"
        )
    ticks, picture = max(rulers, key=lambda each: len(each[0].centres))
    if ticks.period < FINEST_PERIOD_PX or _hides_finer_ticks(picture, ticks):
        raise StationError("the ruler's finest ticks run together: focus, or use a stronger objective")
    return division_um / ticks.period * max(darkness.shape) / max(rgb.shape[:2])


def _darkness(grey: np.ndarray) -> np.ndarray:
    """The share of the local light that each pixel lacks."""
    side = max(grey.shape) // 20 * 2 + 1
    glass = cv2.morphologyEx(cv2.blur(grey, (5, 5)), cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    darkness = (glass.astype(np.float32) - grey) / np.maximum(glass, 32)
    return darkness - np.median(darkness)


def _directions(darkness: np.ndarray) -> tuple[float, float]:
    """The two axes that the edges follow, in degrees. One of them runs along the ruler."""
    smooth = cv2.GaussianBlur(darkness, (0, 0), 1.2)
    slopes = cv2.Scharr(smooth, -1, 1, 0) + 1j * cv2.Scharr(smooth, -1, 0, 1)
    degrees = math.degrees(np.angle((slopes**4).sum())) / 4
    return degrees, degrees + 90


def _turned(picture: np.ndarray, degrees: float) -> np.ndarray:
    height, width = picture.shape
    side = math.ceil(math.hypot(width, height) / BAND) * BAND
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    return cv2.warpAffine(picture, turn, (side, side))


def _rulers(picture: np.ndarray) -> Iterator[Ticks]:
    """Ticks are lines, so two neighbouring bands must show the same spacing."""
    above = None
    for profile in picture.reshape(-1, BAND, picture.shape[1]).mean(axis=1):
        ticks = _even_ticks(profile)
        if ticks and above and abs(ticks.period / above.period - 1) < 0.004:
            yield ticks
        above = ticks


def _even_ticks(profile: np.ndarray) -> Ticks | None:
    """The longest evenly spaced row of dark marks, if most of the profile's marks belong to it."""
    if profile.max() < FAINTEST_TICK:
        return None
    # Long ticks may be bolder than short ones, and dust darker than either.
    peaks = profile[1:-1][(profile[1:-1] >= profile[:-2]) & (profile[1:-1] > profile[2:])]
    peaks = peaks[peaks > profile.max() / 4]
    if len(peaks) < FEWEST_TICKS:
        return None
    darkness = float(np.median(peaks))
    excess = np.pad((profile - 0.7 * darkness).clip(min=0), 1)
    edges = np.flatnonzero(np.diff(excess > 0)) + 1
    starts = edges[::2]
    if darkness < FAINTEST_TICK or len(starts) < FEWEST_TICKS:
        return None
    marks = np.add.reduceat(excess * np.arange(-1, len(profile) + 1), starts) / np.add.reduceat(
        excess, starts
    )
    gaps = np.diff(marks)
    breaks = np.flatnonzero(np.abs(gaps / np.median(gaps) - 1) > 0.2) + 1
    centres = max(np.split(marks, breaks), key=len)
    if len(centres) < max(FEWEST_TICKS, 0.5 * len(marks)):
        return None
    inner = centres[1:-1] if len(centres) > FEWEST_TICKS else centres  # the picture's edge may cut a tick
    numbers = np.arange(len(inner))
    period, first = np.polyfit(numbers, inner, 1)
    scatter = np.std(inner - first - period * numbers)
    if scatter > 0.002 * period * len(inner):  # beyond this the period is not known to 1%
        return None
    return Ticks(centres, float(period), float(np.median(edges[1::2] - starts)), darkness)


def _hides_finer_ticks(picture: np.ndarray, ticks: Ticks) -> bool:
    """Whether these are only the long ticks, standing out of a grey band of unresolved short ones."""
    midway = np.rint((ticks.centres[1:] + ticks.centres[:-1]) / 2).astype(int)
    between = np.median(picture[:, midway], axis=1)
    on_ticks = np.median(picture[:, np.rint(ticks.centres).astype(int)], axis=1)
    filled = (between > 0.25 * ticks.darkness) & (between > 0.6 * on_ticks)
    return filled.sum() > 3 * ticks.width + 4  # the ruler's spine is about as thick as a tick
