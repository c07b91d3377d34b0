"""A survey: sharp new tissue is kept as the stage moves, with no need to stop."""

from typing import NamedTuple

import numpy as np

from station.bus.messages import Reply
from station.casework.calibration import Shot
from station.casework.intake import Intake, unasked_capture
from station.casework.navigator import Navigator
from station.imaging.encode import encode_lossless
from station.imaging.frame import Frame
from station.imaging.quality import Quality
from station.slides.pose import Pose
from station.slides.tracker import Track
from station.store.cases import Case
from station.store.store import Store

FASTEST = 1.0  # field widths a second; beyond it a rolling shutter distorts what is measured
RESTING, REST_S = 0.03, 0.3
MOSTLY_NEW, WORTH_KEEPING, MOST_LOST = 0.65, 0.02, 0.01  # shares of the view
MARGIN_UM, MARGIN_SHARE = 10.0, 0.03  # what a border cuts is not measured, so it is not yet covered
FOCUS_SLACK = 0.12  # below the best lately
FOCUS_FADES, FOCUS_FADES_A_FIELD = 0.04, 0.5  # a second; and as other tissue, perhaps softer, comes in view
GRID = 24


class _Held(NamedTuple):
    raw: Frame
    shot: Shot
    track: Track
    new: np.ndarray  # its points that no field covers
    lost: float  # the share of a view that has left unkept since the last field


class Survey:
    """It holds the last good view, and keeps it just before its new part would leave the picture."""

    def __init__(self, store: Store, intake: Intake, navigator: Navigator) -> None:
        self._store, self._intake, self._navigator = store, intake, navigator
        self._held: _Held | None = None
        self._moved_at = 0.0
        self._best_focus, self._judged_at, self._sharp = 0.0, 0.0, True

    def consider(self, case: Case, raw: Frame, shot: Shot, quality: Quality) -> Reply | None:
        track, frame, held = self._navigator.track, shot.frame, self._held
        if track is None or track.speed > RESTING:
            self._moved_at = frame.taken
        if track is None or quality.problem or track.speed > FASTEST:
            return self.finish(case)
        if not self._is_sharp(frame, quality, track):
            return self.finish(case)
        margin = min(
            MARGIN_UM / frame.mpp if frame.mpp else MARGIN_SHARE * frame.rgb.shape[1],
            min(frame.rgb.shape[:2]) / 8,
        )
        inset = 1.2 * margin  # the grid's edge, which is also where its points leave
        lost = held.lost + _leaving(held, track, inset) if held else 0
        if held and (held.track.run != track.run or lost >= MOST_LOST):
            return self.finish(case)
        size, points = frame.rgb.shape[1::-1], _grid(frame, track, inset)
        if place := self._navigator.place(case, frame):
            points = points[~self._intake.atlas(case).covered(place, (size[0], size[1]), points, margin)]
        share = len(points) / GRID**2
        self._held = _Held(raw, shot, track, points, lost) if share >= WORTH_KEEPING else None
        return self.finish(case) if share >= MOSTLY_NEW or frame.taken - self._moved_at > REST_S else None

    def _is_sharp(self, frame: Frame, quality: Quality, track: Track) -> bool:
        """Nearly as sharp as this slide has been lately. Slight blur passes as focus, yet changes texture."""
        fading = FOCUS_FADES + FOCUS_FADES_A_FIELD * track.speed * self._sharp  # a sudden fall is defocus
        faded = self._best_focus - fading * (frame.taken - self._judged_at)
        self._best_focus, self._judged_at = max(faded, quality.focus), frame.taken
        self._sharp = quality.focus >= self._best_focus - FOCUS_SLACK
        return self._sharp

    def finish(self, case: Case) -> Reply | None:
        """Keeps the view that is held, unless it proves to have been seen."""
        held, self._held = self._held, None
        if held is None:
            return None
        self._intake.check_room(case)
        frame, lead = held.shot.frame, self._navigator.lead(held.shot.frame)
        candidate = self._intake.examine(case, held.shot, lead)
        self._navigator.anchor_by(frame, candidate.sighting)
        if lead is None and self._navigator.lead(frame):
            return None  # the place is found again, and the next frame shows what is new
        request, picture = (
            unasked_capture(case, "survey"),
            self._store.pictures.put(encode_lossless(held.raw.rgb)),
        )
        reply = self._store.journal.once(request, lambda: self._intake.add(request, candidate, picture))
        self._navigator.anchor(frame, reply.field or 0, Pose())
        return reply

    def forget(self) -> None:
        self._held = None


def _grid(frame: Frame, track: Track, margin: float) -> np.ndarray:
    """Points that are fixed to the slide, so that they leave the view however slowly the stage moves."""
    (height, width), corner = frame.rgb.shape[:2], track.corner

    def line(side: int, start: float) -> np.ndarray:
        pitch = (side - 2 * margin) / GRID
        return margin + (np.arange(GRID) + (-start / pitch) % 1) * pitch

    return (line(width, corner.real) + 1j * line(height, corner.imag)[:, None]).ravel()


def _leaving(held: _Held, track: Track, margin: float) -> float:
    """The share of a view that is new in the held one, and no longer well inside the present one."""
    points, (height, width) = held.new + held.track.corner - track.corner, held.raw.rgb.shape[:2]
    outside = (np.abs(points.real - width / 2) > width / 2 - margin) | (
        np.abs(points.imag - height / 2) > height / 2 - margin
    )
    return outside.sum() / GRID**2
