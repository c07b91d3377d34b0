"""Live views, at a pace that the processor and the connection can bear."""

import os
import select
import threading
import time
from collections.abc import Callable

import cv2
import numpy as np

from station.bus.client import Client
from station.bus.live import LiveView
from tui.dashboard.store_worker import Deliver

IDLE_S = 0.2
FRAMES_PER_S = 10
FRAMES_PER_S_OVER_SSH = 3
CPU_SHARE = 0.18  # frames are skipped to keep the whole process near this share of a core
LONGEST_PAUSE_S = 1.0


class LiveFeed:
    """Holds the lease on live frames only while there is a `watcher`."""

    def __init__(self, client: Client, deliver: Deliver, stopped: threading.Event) -> None:
        self.watcher: Callable[[LiveView, np.ndarray], None] | None = None
        self._client, self._deliver, self._stopped = client, deliver, stopped
        self._period_s = 1 / (FRAMES_PER_S_OVER_SSH if "SSH_CONNECTION" in os.environ else FRAMES_PER_S)
        self._in_flight = False

    def run(self) -> None:
        while not self._stopped.wait(IDLE_S):
            if self.watcher:
                self._watch()

    def _watch(self) -> None:
        passed_at, cpu_s = 0.0, time.process_time()
        for view in self._client.follow(live=True, idle_s=IDLE_S):
            if self._stopped.is_set() or not self.watcher:
                return
            if not isinstance(view, LiveView) or self._in_flight or _terminal_is_behind():
                continue
            pause_s = min(max(self._period_s, (time.process_time() - cpu_s) / CPU_SHARE), LONGEST_PAUSE_S)
            if time.monotonic() - passed_at >= pause_s:
                passed_at, cpu_s, self._in_flight = time.monotonic(), time.process_time(), True
                self._deliver(
                    self._pass_on,
                    view,
                    cv2.imdecode(np.frombuffer(view.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB),
                )

    def _pass_on(self, view: LiveView, rgb: np.ndarray) -> None:
        self._in_flight = False
        if self.watcher:
            self.watcher(view, rgb)


def _terminal_is_behind() -> bool:
    """Textual draws on standard error. Frames that queued there would stand between a key and its answer."""
    return not select.select([], [2], [], 0)[1]
