"""Judges a picture's scale from the look of its nuclei, with a second, smaller network."""

import functools
from pathlib import Path

import cv2
import numpy as np

from station.imaging.limits import COARSEST_MPP
from station.support.inference import open_network
from station.workflows.tissue.network_input import NETWORK_MPP, levelled, levelling

WEIGHTS = Path(__file__).with_name("scale.onnx")
# How much larger and smaller than expected nuclei may look. Tumours enlarge them; a wrong objective gives 4.
MOST_ENLARGED, MOST_SHRUNK = 2.5, 2.2
_PLAINLY_RIGHT = 1.65
_GLANCE_PX, _STUDY_PX, _SMALLEST_PX = 160, 512, 96  # sides of what the network is shown
_BLANK_DETAIL = 0.01

_network = functools.cache(lambda: open_network(WEIGHTS))


def find_mpp(rgb: np.ndarray) -> float:
    """The µm per pixel at which to work on a picture of unknown scale."""
    return min(_apparent_mpp(rgb) or NETWORK_MPP, COARSEST_MPP)


def scale_problem(rgb: np.ndarray, mpp: float) -> str | None:
    """Says so if the nuclei are far too large or small for `mpp`. Most pictures pass at a glance."""
    glance = _read(rgb, NETWORK_MPP / mpp, _GLANCE_PX)
    if glance and mpp / _PLAINLY_RIGHT < glance < mpp * _PLAINLY_RIGHT:
        return None
    apparent = _apparent_mpp(rgb)
    if apparent is None or mpp / MOST_ENLARGED < apparent < mpp * MOST_SHRUNK:
        return None
    return (
        f"The nuclei are far too {'small' if apparent > mpp else 'large'} for {mpp:.3g} µm per pixel "
        f"(they suggest about {apparent:.1g}); check the objective and its calibration"
    )


def _apparent_mpp(rgb: np.ndarray) -> float | None:
    """The µm per pixel, or None for a picture too small or too blank to tell."""
    mpp = _read(rgb, 1, _STUDY_PX)
    for _ in range(3):  # large nuclei are judged again on a shrunk picture, which shows more of them
        if mpp is None or mpp > NETWORK_MPP / 1.5:
            break
        earlier, mpp = mpp, _read(rgb, NETWORK_MPP / mpp, _STUDY_PX) or mpp
        if mpp > earlier / 1.2:
            break
    return mpp


def _read(rgb: np.ndarray, shrink: float, side_px: int) -> float | None:
    """One reading of the picture's µm per pixel, on its busiest part made `shrink` times smaller."""
    shrink = max(shrink, 1)
    if min(rgb.shape[:2]) < _SMALLEST_PX * shrink:
        return None
    part = _busiest_part(rgb, round(side_px * shrink))
    part = cv2.resize(part, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    if _is_blank(part):
        return None
    (octaves,) = _network().run(None, {"picture": levelled(part, levelling(part))[None]})
    return NETWORK_MPP * 2 ** octaves.item() / shrink


def _busiest_part(rgb: np.ndarray, side_px: int) -> np.ndarray:
    stride = max(side_px // 32, min(rgb.shape[:2]) // 256)
    green = np.ascontiguousarray(rgb[::stride, ::stride, 1])
    detail = cv2.integral(cv2.absdiff(green[1:, 1:], green[:-1, :-1]))
    rows, columns = (min(side_px // stride, length - 1) for length in detail.shape)
    bands = detail[rows:] - detail[:-rows]
    sums = bands[:, columns:] - bands[:, :-columns]
    top, left = (index * stride for index in divmod(int(sums.argmax()), sums.shape[1]))
    return rgb[top : top + side_px, left : left + side_px]


def _is_blank(rgb: np.ndarray) -> bool:
    """True where little is left between sensor noise and the lamp's unevenness."""
    smooth = cv2.blur(cv2.extractChannel(rgb, 1), (5, 5))
    return cv2.mean(cv2.absdiff(smooth, cv2.blur(smooth, (31, 31))))[0] <= _BLANK_DETAIL * cv2.mean(smooth)[0]
