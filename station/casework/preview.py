"""Live frames go as far as outlines and a count, and are never stored.

One thread shows every frame, with the latest outlines moved to fit. Another outlines what is new.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np

from station.bus.live import LiveFrame, LiveView
from station.casework import live_outlines
from station.imaging.encode import encode_jpeg
from station.imaging.frame import Frame
from station.imaging.outlines import Outlines, trace
from station.support.processes import log_fault
from station.workflows.protocol import Workflow

FAILURES_ALLOWED = 3
SUSPENSION_S = 60.0
RATE_OVER_S = 3.0
SCALE_KEPT_S = 2.0
NEW_SHARE, MOSTLY_NEW = 0.1, 0.5  # of a side: worth a strip, and worth starting afresh
RESTING, RESTING_NEW_SHARE = 0.03, 0.01  # field widths a second; and what is worth a strip then
FOCUS_GAIN, OUTLINES_KEPT_S = 0.1, 3.0  # after either, a resting view is outlined afresh
MARGIN_UM = 12.0
SLOW_SOURCE_S, LONGEST_WAIT_S = 0.2, 2.0


class _Outlined(NamedTuple):
    live: LiveFrame  # the outlines cover this frame
    outlines: Outlines
    problem: str | None
    mpp: float | None  # at which they were drawn
    focus: float  # the worst that any was drawn in
    since: float  # when the whole view was last outlined

    def shift_to(self, live: LiveFrame) -> complex | None:
        """Where its frame lies in a later one, if tracking can say."""
        if live is (then := self.live):
            return 0j
        if not (then.track and live.track and then.track.run == live.track.run):
            return None
        return then.track.corner - live.track.corner if then.workflow == live.workflow else None

    def new_share(self, live: LiveFrame) -> float:
        """How much of a side it leaves to outline: 1 where it is of no more use."""
        if (shift := self.shift_to(live)) is None or live.quality.focus > self.focus + FOCUS_GAIN:
            return 1
        resting = live.track is not None and live.track.speed < RESTING
        if resting and live.frame.taken - self.since > OUTLINES_KEPT_S:
            return 1
        height, width = live.frame.rgb.shape[:2]
        share = max(abs(shift.real) / width, abs(shift.imag) / height)
        return share if share >= (RESTING_NEW_SHARE if resting else NEW_SHARE) else 0


class Preview:
    def __init__(self, ask_for_outlines: Callable[[], None]) -> None:
        """`ask_for_outlines` tells the other thread that a frame is `wanted`."""
        self._ask, self._news = ask_for_outlines, threading.Condition()
        self.wanted: LiveFrame | None = None
        self._outlined: _Outlined | None = None
        self._failures, self._resume_at = 0, 0.0
        self._shown_at: deque[float] = deque(maxlen=1000)  # of frames with outlines
        self._last_taken = -np.inf

    @property
    def suspended(self) -> bool:
        return time.monotonic() < self._resume_at

    def suspend(self) -> None:
        """The picture goes on, without outlines."""
        self._resume_at, self._failures, self._outlined = time.monotonic() + SUSPENSION_S, 0, None

    def frames_per_s(self) -> float:
        now = time.monotonic()
        times = [each for each in self._shown_at.copy() if each > now - RATE_OVER_S]
        return round((len(times) - 1) / (now - times[0]), 1) if len(times) > 1 else 0.0

    def show(self, live: LiveFrame) -> LiveView:
        frame, (height, width) = live.frame, live.frame.rgb.shape[:2]
        if not self.suspended and self._new_share(live):
            self._want(live)
        self._last_taken, outlined = frame.taken, self._outlined
        outlines, problem = None, None
        if outlined and (shift := outlined.shift_to(live)) is not None:
            outlines = live_outlines.whole_in(live_outlines.moved(outlined.outlines, shift), width, height)
            problem = outlined.problem
            self._shown_at.append(time.monotonic())
        return LiveView(
            jpeg=encode_jpeg(frame.rgb),
            width=width,
            height=height,
            mpp=frame.mpp,
            simulated=frame.simulated,
            taken=frame.taken,
            quality=live.quality,
            outlines=outlines,
            count=len(np.unique(outlines.ids)) if outlines else 0,
            problem=problem,
            place=live.place,
        )

    def outline(self, live: LiveFrame, workflow: Workflow) -> None:
        try:
            if not self.suspended and (share := self._new_share(live)):
                self._outlined = self._extended(live, workflow, share) or self._afresh(live, workflow)
                self._failures = 0
        except Exception as error:
            log_fault(error)
            self._outlined, self._failures = None, self._failures + 1
            if self._failures >= FAILURES_ALLOWED:
                self.suspend()
        with self._news:
            if self.wanted is live:
                self.wanted = None
            self._news.notify_all()

    def _new_share(self, live: LiveFrame) -> float:
        return outlined.new_share(live) if (outlined := self._outlined) else 1

    def _want(self, live: LiveFrame) -> None:
        """A frame waits for its own outlines only where no later frame could carry them soon."""
        untracked = live.track is None and not live.quality.problem
        with self._news:
            self.wanted = live
            self._ask()
            if untracked or live.frame.taken - self._last_taken > SLOW_SOURCE_S:
                self._news.wait_for(lambda: self.wanted is not live, LONGEST_WAIT_S)

    def _afresh(self, live: LiveFrame, workflow: Workflow) -> _Outlined:
        frame, before, since = live.frame, self._outlined, live.frame.taken
        # Finding an unknown scale takes several passes, so what was found serves for a while.
        alike = before and (before.live.frame.mpp, before.live.workflow) == (None, live.workflow)
        if frame.mpp is None and before and alike and since - before.since < SCALE_KEPT_S:
            frame, since = msgspec.structs.replace(frame, mpp=before.mpp), before.since
        objects = workflow.segment(frame)
        mpp = frame.mpp or objects.working_mpp
        return _Outlined(live, trace(objects.labels), objects.problem, mpp, live.quality.focus, since)

    def _extended(self, live: LiveFrame, workflow: Workflow, share: float) -> _Outlined | None:
        """By the strips that are new, if that will do."""
        before, (height, width) = self._outlined, live.frame.rgb.shape[:2]
        if share > MOSTLY_NEW or not before or not before.mpp or before.problem:
            return None
        shift = before.shift_to(live) or 0j
        known, strips = live_outlines.divide(shift, width, height, round(MARGIN_UM / before.mpp))
        parts = [live_outlines.centred_in(live_outlines.moved(before.outlines, shift), known)]
        for core, seen in strips:
            found = trace(workflow.segment(Frame(live.frame.rgb[seen.slices].copy(), before.mpp)).labels)
            parts.append(live_outlines.centred_in(live_outlines.moved(found, complex(seen.x, seen.y)), core))
        focus = min(before.focus, live.quality.focus)
        return before._replace(live=live, outlines=live_outlines.joined(parts), focus=focus)
