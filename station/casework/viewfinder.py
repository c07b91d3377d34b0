"""The camera's last few seconds, so that a capture is of the view when it was asked for."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from station.cameras.protocol import Camera, CameraLost
from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.stillness import Glimpse

MEMORY_S = 5.0  # a spoken command is recognised well within this
MEMORY_BYTES = 160 << 20
FEWEST_FRAMES = 4  # are remembered however large they are
SPACING_S = 0.4  # between remembered frames, and between reads while nobody watches
LATE_S = 0.6  # beyond the camera's own period, how long after the asking a frame may be
WAIT_S = 3.0


@dataclass
class _Rest:
    """A time in which the view did not change. While the stage moves, each frame is a rest of its own."""

    glimpse: Glimpse
    first: float
    last: float
    period_s: float  # how long its first frame took to come
    frames: list[Frame] = field(default_factory=list)


class Viewfinder:
    def __init__(self, camera: Camera, on_frame: Callable[[], None]) -> None:
        self.camera = camera
        self.newest: Frame | None = None
        self.lost: str | None = None
        self._on_frame = on_frame
        self._rests: deque[_Rest] = deque()
        self._remembered_at = 0.0
        self._watched_until = 0.0
        self._hurry, self._news = threading.Event(), threading.Condition()
        threading.Thread(target=self._read_for_ever, daemon=True).start()

    def watch(self, seconds: float) -> None:
        """Reads at the camera's full rate for that long."""
        self._watched_until = max(self._watched_until, time.monotonic() + seconds)
        self._hurry.set()

    def at(self, moment: float) -> Frame:
        """A frame of the view at `moment`; refused if the stage has moved since and none was kept."""
        self._hurry.set()
        with self._news:
            self._news.wait_for(lambda: self.lost or (self.newest and self.newest.taken >= moment), WAIT_S)
            rests = [rest for rest in self._rests if rest.last >= moment]
            if not rests:
                raise CameraLost(self.lost or "the camera sends no picture")
            for rest in rests:
                newest = [self.newest] if self.newest and rest is rests[-1] else []
                if (frames := rest.frames + newest) and rest.first - moment <= LATE_S + rests[0].period_s:
                    return next((each for each in frames if each.taken >= moment), frames[-1])
            raise StationError("the view from the moment of asking is gone: capture again")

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
        glimpse = Glimpse(frame)
        with self._news:
            resting = bool(self.newest) and glimpse.shows_same(self._rests[-1].glimpse)
            if not resting:
                # A read that spans a start or a reconnection says nothing of the camera's period.
                period_s = min(time.monotonic() - asked, 2.0) if self.newest else 0.0
                self._rests.append(_Rest(glimpse, frame.taken, frame.taken, period_s))
            rest = self._rests[-1]
            rest.last, self.newest, self.lost = frame.taken, frame, None
            if frame.taken - self._remembered_at >= SPACING_S or (resting and not rest.frames):
                rest.frames.append(frame)
                self._remembered_at = frame.taken
            self._forget(frame)
            self._news.notify_all()

    def _forget(self, newest: Frame) -> None:
        while self._rests[0].last < newest.taken - MEMORY_S:
            self._rests.popleft()
        while len(oldest := self._rests[0].frames) > 1 and oldest[0].taken < newest.taken - MEMORY_S:
            del oldest[0]
        holding = [rest for rest in self._rests if rest.frames]
        if sum(len(rest.frames) for rest in holding) > max(FEWEST_FRAMES, MEMORY_BYTES // newest.rgb.nbytes):
            # First a second frame of one rest, then a view in passing, and only then a rest's last frame.
            spare = holding if len(holding[-1].frames) > 1 else holding[:-1]
            del min(spare, key=_worth).frames[0]


def _worth(rest: _Rest) -> tuple[bool, bool]:
    return len(rest.frames) == 1, rest.last > rest.first
