"""Whether the stage rests, and when to capture without being asked."""

import cv2
import numpy as np

from station.imaging.frame import Frame
from station.imaging.quality import Quality

REST_S = 0.5
SAME_VIEW = 0.9  # correlation with the view in which the rest began; a shift of 0.5% of the width breaks it
SENSOR_NOISE = 1.0  # grey levels that are left of it in a glimpse
FOCUS_GAIN = 0.05


class Glimpse:
    """Enough of a frame to tell whether the view has changed: its detail, without the lamp's shading."""

    def __init__(self, frame: Frame) -> None:
        small = cv2.pyrDown(cv2.extractChannel(cv2.resize(frame.rgb, (192, 144)), 1).astype(np.float32))
        self._detail = small - cv2.blur(small, (9, 9))
        self._length = cv2.norm(self._detail)
        self._optics = frame.objective, frame.rgb.shape

    def shows_same(self, other: "Glimpse") -> bool:
        """Blank glass has only noise, which never agrees, so views that differ by no more are the same."""
        alike = np.vdot(self._detail, other._detail) >= SAME_VIEW * self._length * other._length > 0
        apart = cv2.norm(self._detail, other._detail) / (2 * self._detail.size) ** 0.5
        return self._optics == other._optics and bool(alike or apart < SENSOR_NOISE)


class Stillness:
    """Says when the stage has come to rest on a good field, once for each rest."""

    def __init__(self) -> None:
        self._resting_on: Glimpse | None = None
        self._good_since: float | None = None
        self._focus = 0.0
        self._reported = False

    def update(self, frame: Frame, quality: Quality) -> bool:
        """True for the one frame of a rest that should be captured. Time is the frames' own."""
        view = Glimpse(frame)
        if self._resting_on is None or not view.shows_same(self._resting_on):
            self._resting_on, self._good_since, self._reported = view, None, False
        if quality.problem:
            self._good_since = None
            return False
        if self._good_since is None or quality.focus > self._focus + FOCUS_GAIN:  # someone is still focusing
            self._good_since, self._focus = frame.taken, quality.focus
        if self._reported or frame.taken - self._good_since < REST_S:
            return False
        self._reported = True
        return True
