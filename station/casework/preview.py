"""Live frames go as far as outlines and a count, and are never stored."""

import time
from collections import deque
from typing import NamedTuple

import msgspec
import numpy as np

from station.bus.live import LiveFrame, LiveView
from station.imaging.encode import encode_jpeg
from station.imaging.frame import Frame
from station.imaging.outlines import Outlines, trace
from station.support.processes import log_fault
from station.workflows.protocol import Objects, Workflow

FAILURES_ALLOWED = 3
SUSPENSION_S = 60.0
RATE_OVER_S = 3.0
SCALE_KEPT_S = 2.0
# Outlines move with the view until this share of a side is new, the focus changes, or they are this old.
NEW_SHARE, FOCUS_CHANGE, OUTLINES_KEPT_S = 0.15, 0.1, 3.0


class _Outlined(NamedTuple):
    live: LiveFrame
    outlines: Outlines
    problem: str | None


class Preview:
    def __init__(self) -> None:
        self._failures = 0
        self._resume_at = 0.0
        self._analysed_at: deque[float] = deque(maxlen=1000)
        self._found_mpp: float | None = None
        self._found_at = 0.0
        self._outlined: _Outlined | None = None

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
        frame, outlines = live.frame, None
        if self.suspended or (shift := self._shift_since_outlined(live)) is None:
            objects = None if self.suspended else self._segment(frame, workflow)
            self._outlined, shift = (
                _Outlined(live, trace(objects.labels), objects.problem) if objects else None,
                0j,
            )
        if self._outlined:
            self._analysed_at.append(time.monotonic())
            outlines = _moved(self._outlined.outlines, shift, frame.rgb.shape[1], frame.rgb.shape[0])
        return LiveView(
            jpeg=encode_jpeg(frame.rgb),
            width=frame.rgb.shape[1],
            height=frame.rgb.shape[0],
            mpp=frame.mpp,
            simulated=frame.simulated,
            taken=frame.taken,
            quality=live.quality,
            outlines=outlines,
            count=len(np.unique(outlines.ids)) if outlines else 0,
            problem=self._outlined.problem if self._outlined else None,
            place=live.place,
        )

    def _shift_since_outlined(self, live: LiveFrame) -> complex | None:
        """None where the view must be outlined afresh."""
        if self._outlined is None or not (then := self._outlined.live).track or not live.track:
            return None
        shift, (height, width) = then.track.corner - live.track.corner, live.frame.rgb.shape[:2]
        same = (then.track.run, then.workflow) == (live.track.run, live.workflow)
        fresh = live.frame.taken - then.frame.taken < OUTLINES_KEPT_S
        steady = abs(live.quality.focus - then.quality.focus) < FOCUS_CHANGE
        near = max(abs(shift.real) / width, abs(shift.imag) / height) < NEW_SHARE
        return shift if same and fresh and steady and near else None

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
        return objects


def _moved(outlines: Outlines, shift: complex, width: int, height: int) -> Outlines:
    """Less those that are no longer whole in the picture."""
    step = np.array([round(shift.real), round(shift.imag)], np.int32)
    if not (step.any() and len(outlines.ids)):
        return outlines
    points, lengths = outlines.points + step, np.diff(outlines.starts)
    inside = np.logical_and.reduceat(
        ((points >= 0) & (points < (width, height))).all(axis=1), outlines.starts[:-1]
    )
    starts = np.cumsum([0, *lengths[inside]], dtype=np.int32)
    return Outlines(outlines.ids[inside], starts, points[np.repeat(inside, lengths)])
