"""What is done with each live frame: it is tracked, passed on to whoever watches, and perhaps captured."""

import time
from collections.abc import Callable

import msgspec

from station.bus.live import LEASE_S, LiveFrame
from station.bus.messages import Reply
from station.casework.automatic import Automatic
from station.casework.calibration import Calibrator
from station.casework.navigator import Navigator
from station.casework.viewfinder import Viewfinder
from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.quality import Quality, judge
from station.imaging.resize import shrink
from station.store.store import Store

LIVE_LONGEST_SIDE = 2048
UNCHANGED_EVERY_S = 1.0  # a folder's or a slide file's view is the same array until it changes


class Follower:
    def __init__(
        self,
        store: Store,
        viewfinder: Viewfinder,
        calibrator: Calibrator,
        navigator: Navigator,
        automatic: Automatic,
        send: Callable[[LiveFrame], None],
    ) -> None:
        self._store, self._viewfinder, self._calibrator = store, viewfinder, calibrator
        self._navigator, self._automatic, self._send = navigator, automatic, send
        self._watched_until = 0.0
        self._last: Frame | None = None

    def renew_lease(self) -> None:
        self._watched_until = time.monotonic() + LEASE_S
        self._viewfinder.watch(LEASE_S)

    def follow(self) -> Reply | None:
        """Takes the newest frame, if anything needs it. The reply is whatever there is to announce."""
        unasked, watched = self._automatic.mode, time.monotonic() < self._watched_until
        if not (unasked or watched):
            return None
        case = self._store.cases.current()
        if unasked:
            self._viewfinder.watch(LEASE_S)
            if news := self._automatic.news(case):
                return Reply(news)
        if (raw := self._viewfinder.newest) is None or not self._is_new(raw):
            return None
        self._last, shot = raw, self._calibrator.shot(raw)
        quality = judge(shot.frame)
        self._navigator.follow(case, shot.frame, quality)
        if watched:
            self._send(
                self._live(shot.frame, quality, case.workflow if case else self._store.settings.workflow)
            )
        try:
            return self._automatic.consider(case, raw, shot, quality) if unasked and case else None
        except (StationError, OSError) as error:
            return Reply(f"{self._automatic.switch_off().text}: {error}", refused=True)

    def _is_new(self, raw: Frame) -> bool:
        last = self._last
        return last is None or raw.rgb is not last.rgb or raw.taken - last.taken >= UNCHANGED_EVERY_S

    def _live(self, frame: Frame, quality: Quality, workflow: str) -> LiveFrame:
        rgb, track = shrink(frame.rgb, LIVE_LONGEST_SIDE), self._navigator.track
        factor = rgb.shape[1] / frame.rgb.shape[1]
        frame = msgspec.structs.replace(frame, rgb=rgb, mpp=frame.mpp and frame.mpp / factor)
        track = track and msgspec.structs.replace(track, x=track.x * factor, y=track.y * factor)
        return LiveFrame(frame, quality, workflow, track, self._navigator.view)
