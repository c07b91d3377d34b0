"""When to capture without being asked."""

import cv2
import numpy as np

from station.imaging.frame import Frame
from station.imaging.quality import Quality

REST_S = 0.5
SAME_VIEW = 0.9  # correlation with the view in which the rest began; a shift of 0.5% of the width breaks it
FOCUS_GAIN = 0.05


class Stillness:
    """Says when the stage has come to rest on a good field, once for each rest."""

    def __init__(self) -> None:
        self._resting_on: np.ndarray | None = None
        self._good_since: float | None = None
        self._focus = 0.0
        self._reported = False

    def update(self, frame: Frame, quality: Quality) -> bool:
        """True for the one frame of a rest that should be captured. Time is the frames' own."""
        view = _detail(frame.rgb)
        if self._resting_on is None or np.vdot(view, self._resting_on) < SAME_VIEW:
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


def _detail(rgb: np.ndarray) -> np.ndarray:
    """A thumbnail of unit length that ignores the lamp's level and shading."""
    green = cv2.extractChannel(cv2.resize(rgb, (192, 144)), 1).astype(np.float32)
    small = cv2.pyrDown(green)
    return cv2.normalize(small - cv2.blur(small, (9, 9)), small)
