"""A camera whose driver may block, buffer or freeze, kept at arm's length on a thread."""

import atexit
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing

import numpy as np

from station.cameras.protocol import STARTING, CameraLost, CameraStarting
from station.imaging.frame import Frame

LOST_AFTER_S = 2.5
IDLE_S = 0.25  # how long a feed that works on demand waits for a reader before it yields None

# Connects, and yields frames as they arrive, or None to show that it is alive. The event is set while
# a reader waits. It raises CameraLost with the cause, and releases the device when it is closed.
Feed = Callable[[threading.Event], Generator[Frame | None, None, None]]


class ThreadedCamera:
    """Hands over only frames that arrive after they are asked for, and reconnects for ever."""

    reconnect_after_s = 0.5

    def __init__(self, name: str, feed: Feed, identity: str | None = None):
        self.name, self.identity, self.mode = name, identity or name, ""
        self._feed = feed
        self._news = threading.Condition()
        self._latest: Frame | None = None
        self._failure: str | None = None
        self._wanted, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)
        self._thread.start()
        atexit.register(self.close)  # Python aborts if it ends while a thread is inside a driver

    def read(self) -> Frame:
        asked = time.monotonic()
        with self._news:
            while self._latest is None or self._latest.taken < asked:
                self._wanted.set()
                if not self._news.wait(asked + LOST_AFTER_S - time.monotonic()):
                    if self._latest is None and self._failure is None:
                        raise CameraStarting(f"{self.name} {STARTING}")
                    raise CameraLost(f"camera lost: {self.name} {self._failure or 'sends no new picture'}")
            return self._latest

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closed.set()
        self._thread.join(LOST_AFTER_S)

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self._follow()
            except CameraLost as error:
                self._failure = str(error)
            except Exception as error:  # a driver's own words may quote the address, with its password
                self._failure = f"failed ({type(error).__name__})"
            self._closed.wait(self.reconnect_after_s)

    def _follow(self) -> None:
        with closing(self._feed(self._wanted)) as frames:
            for frame in frames:
                if self._closed.is_set():
                    return
                if frame:
                    with self._news:
                        self._latest, self._failure = frame, None
                        self._wanted.clear()
                        self._news.notify_all()


class FreezeWatch:
    """A sensor has noise, so a frame that equals the last one is the driver's copy of it."""

    def __init__(self) -> None:
        self._last = np.empty(0)
        self._repeating_since: float | None = None

    def is_new(self, samples: np.ndarray) -> bool:
        """Raises CameraLost once the copies have gone on for too long."""
        copied = np.array_equal(samples[::16], self._last[::16]) and np.array_equal(samples, self._last)
        if not copied or _is_glare(samples):
            self._last, self._repeating_since = samples, None
            return True
        self._repeating_since = self._repeating_since or time.monotonic()
        if time.monotonic() - self._repeating_since > LOST_AFTER_S - 0.5:
            self._repeating_since = None
            raise CameraLost("repeats its last picture")
        return False


def _is_glare(samples: np.ndarray) -> bool:
    """A saturated sensor has no noise either, at whatever level its depth and gain put the top."""
    some = samples[::4]
    return bool(some.max() > 0 and (some == some.max()).mean() > 0.99)
