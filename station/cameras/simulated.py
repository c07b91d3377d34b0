"""A simulated microscope: a stage that rests and glides, focus that drifts, and a noisy sensor."""

import math
import time
from typing import NamedTuple

import cv2
import numpy as np

from station.cameras.protocol import Slide
from station.imaging.frame import Frame

FRAMES_PER_S = 30
REST_S, GLIDE_S = 3.0, 1.0
REFOCUS_S = 0.8  # focus is lost on the way and found again this long after arriving
WORST_BLUR_UM = 1.6
FIELDS_PER_ROW = 6
NOISE_LEVELS = 1.5


class Pose(NamedTuple):
    column: float  # in fields from the origin
    row: float
    blur_um: float


def pose_at(seconds: float) -> Pose:
    """The stage scans to and fro and never returns to a field. It starts at rest and in focus."""
    stop, since = divmod(seconds, REST_S + GLIDE_S)
    glided = max(since - REST_S, 0) / GLIDE_S
    eased = (1 - math.cos(math.pi * glided)) / 2
    start, end = _stop(int(stop)), _stop(int(stop) + 1)
    column, row = start + (end - start) * eased
    unsettled = max(1 - since / REFOCUS_S, 0) if stop else 0
    return Pose(column, row, WORST_BLUR_UM * max(glided, unsettled))


def _stop(number: int) -> np.ndarray:
    row, step = divmod(number, FIELDS_PER_ROW)
    return np.array([FIELDS_PER_ROW - 1 - step if row % 2 else step, row]) * 1.1


class SimulatedCamera:
    def __init__(self, slide: Slide, width: int, height: int, mpp: float):
        self.name = self.identity = "simulated microscope"
        self.mode = ""
        self._slide, self._width, self._height, self._mpp = slide, width, height, mpp
        self._random = np.random.default_rng(0)
        # Each frame takes its noise from a random place in this.
        self._noise = np.empty(height * width * 3 + 2**16, np.int8)
        cv2.randn(self._noise, np.zeros(1), np.full(1, NOISE_LEVELS))
        self._started: float | None = None
        self._due = 0.0

    def read(self) -> Frame:
        time.sleep(max(self._due - time.monotonic(), 0))
        now = time.monotonic()
        self._due = max(self._due + 1 / FRAMES_PER_S, now + 0.5 / FRAMES_PER_S)
        self._started = self._started or now
        return self.frame_at(now - self._started)

    def frame_at(self, seconds: float) -> Frame:
        """The view that long after the first read."""
        taken, pose = time.monotonic(), pose_at(seconds)
        x_um, y_um = float(pose.column * self._width * self._mpp), float(pose.row * self._height * self._mpp)
        rgb = self._slide.view(x_um, y_um, self._width, self._height, self._mpp)
        side = 2 * round(math.sqrt(3) * pose.blur_um / self._mpp) + 1  # the box with that standard deviation
        if side > 1:
            rgb = cv2.blur(rgb, (side, side))
        start = self._random.integers(len(self._noise) - rgb.size)
        rgb = cv2.add(rgb, self._noise[start : start + rgb.size].reshape(rgb.shape), dtype=cv2.CV_8U)
        return Frame(rgb, self._mpp, simulated=True, stage_um=(x_um, y_um), taken=taken)

    def close(self) -> None:
        pass
