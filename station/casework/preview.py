"""Live frames go as far as outlines and a count, and are never stored."""

import time
from collections import deque

import msgspec

from station.bus.live import LiveFrame, LiveView
from station.imaging.encode import encode_jpeg
from station.imaging.frame import Frame
from station.imaging.outlines import trace
from station.support.processes import log_fault
from station.workflows.protocol import Objects, Workflow

FAILURES_ALLOWED = 3
SUSPENSION_S = 60.0
RATE_OVER_S = 3.0
SCALE_KEPT_S = 2.0


class Preview:
    def __init__(self) -> None:
        self._failures = 0
        self._resume_at = 0.0
        self._analysed_at: deque[float] = deque(maxlen=1000)
        self._found_mpp: float | None = None
        self._found_at = 0.0

    @property
    def suspended(self) -> bool:
        return time.monotonic() < self._resume_at

    def suspend(self) -> None:
        """The picture goes on, without outlines."""
        self._resume_at, self._failures = time.monotonic() + SUSPENSION_S, 0

    def frames_per_s(self) -> float:
        times, now = self._analysed_at, time.monotonic()
        while times and times[0] < now - RATE_OVER_S:
            times.popleft()
        return round((len(times) - 1) / (now - times[0]), 1) if len(times) > 1 else 0.0

    def analyse(self, live: LiveFrame, workflow: Workflow) -> LiveView:
        frame = live.frame
        objects = None if self.suspended else self._segment(frame, workflow)
        outlines = trace(objects.labels) if objects else None
        return LiveView(
            jpeg=encode_jpeg(frame.rgb),
            width=frame.rgb.shape[1],
            height=frame.rgb.shape[0],
            mpp=frame.mpp,
            simulated=frame.simulated,
            taken=frame.taken,
            quality=live.quality,
            outlines=outlines,
            count=int(outlines.ids.max(initial=0)) if outlines else 0,
            problem=objects.problem if objects else None,
        )

    def _segment(self, frame: Frame, workflow: Workflow) -> Objects | None:
        # Finding an unknown scale takes several passes, so what was found serves for a while.
        searching = frame.mpp is None and time.monotonic() - self._found_at > SCALE_KEPT_S
        if frame.mpp is None and not searching:
            frame = msgspec.structs.replace(frame, mpp=self._found_mpp)
        try:
            objects = workflow.segment(frame)
        except Exception as error:
            log_fault(error)
            self._failures += 1
            if self._failures >= FAILURES_ALLOWED:
                self.suspend()
            return None
        if searching:
            self._found_mpp, self._found_at = objects.working_mpp, time.monotonic()
        self._failures = 0
        self._analysed_at.append(time.monotonic())
        return objects
