"""The camera's last few seconds, so that a capture is of the view when it was asked for."""

import threading
import time
from collections import deque
from collections.abc import Callable

from station.cameras.protocol import Camera, CameraLost
from station.errors import StationError
from station.imaging.frame import Frame

MEMORY_S = 5.0  # a spoken command is recognised well within this
MEMORY_BYTES = 160 << 20
SPACING_S = 0.4  # between remembered frames, and between reads while nobody watches
LATE_S = 0.6  # beyond the camera's own period, how long after the asking a frame may be
WAIT_S = 3.0


class Viewfinder:
    def __init__(self, camera: Camera, on_frame: Callable[[], None]) -> None:
        self.camera = camera
        self.newest: Frame | None = None
        self.lost: str | None = None
        self._on_frame = on_frame
        self._memory: deque[Frame] = deque()
        self._period_s = 0.0
        self._watched_until = 0.0
        self._hurry, self._news = threading.Event(), threading.Condition()
        threading.Thread(target=self._read_for_ever, daemon=True).start()

    def watch(self, seconds: float) -> None:
        """Reads at the camera's full rate for that long."""
        self._watched_until = max(self._watched_until, time.monotonic() + seconds)
        self._hurry.set()

    def at(self, moment: float) -> Frame:
        """The first frame from `moment` on; refused if the view could have changed by then."""
        self._hurry.set()
        with self._news:
            self._news.wait_for(lambda: self.lost or (self.newest and self.newest.taken >= moment), WAIT_S)
            frame = next(
                (each for each in (*self._memory, self.newest) if each and each.taken >= moment), None
            )
            if frame is None:
                raise CameraLost(self.lost or "the camera sends no picture")
            if frame.taken - moment > LATE_S + self._period_s:
                raise StationError("the view from the moment of asking is gone: capture again")
            return frame

    def _read_for_ever(self) -> None:
        while True:
            self._hurry.clear()
            asked = time.monotonic()
            try:
                self._keep(self.camera.read(), asked)
            except CameraLost as error:
                with self._news:
                    self.newest, self.lost = None, str(error)
                    self._news.notify_all()
            if self.lost or time.monotonic() > self._watched_until:
                self._hurry.wait(SPACING_S)
            else:
                self._on_frame()

    def _keep(self, frame: Frame, asked: float) -> None:
        spacing_s = max(SPACING_S, MEMORY_S * frame.rgb.nbytes / MEMORY_BYTES)
        with self._news:
            # A read that spans a start or a reconnection says nothing of the camera's period.
            self._period_s = min(frame.taken - asked, 2.0) if self.newest else 0.0
            self.newest, self.lost = frame, None
            if not self._memory or frame.taken - self._memory[-1].taken >= spacing_s:
                self._memory.append(frame)
            while self._memory[0].taken < frame.taken - MEMORY_S and len(self._memory) > 1:
                self._memory.popleft()
            self._news.notify_all()
