"""Capturing unasked: whenever the stage rests on sharp new tissue, or all the way in a survey."""

from typing import Literal

from station.bus.messages import Reply
from station.casework.calibration import Shot
from station.casework.intake import Intake, unasked_capture
from station.casework.navigator import Navigator
from station.casework.survey import Survey
from station.errors import StationError
from station.imaging.encode import encode_lossless
from station.imaging.frame import Frame
from station.imaging.quality import Quality
from station.imaging.stillness import Stillness
from station.slides.pose import Pose
from station.store.cases import Case
from station.store.store import Store

NEW_BELOW_SHARE = 0.5


Mode = Literal["automatic", "survey"]
TITLES = {"automatic": "Automatic capture", "survey": "Survey"}


class Automatic:
    """It is on for one case in one run of the daemon, so a slide left on the stage never enters the next."""

    def __init__(self, store: Store, intake: Intake, navigator: Navigator, daemon_started: float) -> None:
        self._store, self._intake, self._navigator, self._run = store, intake, navigator, daemon_started
        self._stillness, self._survey = Stillness(), Survey(store, intake, navigator)
        self._told_enough = False
        self._counted = (0, 0), False  # a case and its revision, and whether it had enough then

    @property
    def mode(self) -> Mode | None:
        *spell, mode = self._store.db.get("automatic") or [None]
        return mode if spell == [self._run, self._store.cases.current_since()] else None

    def switch_on(self, case: Case, mode: Mode) -> Reply:
        self._told_enough = self._has_enough(case)
        if mode == "automatic" and self._told_enough:
            raise StationError("the case has enough already")
        self._store.db.set("automatic", [self._run, self._store.cases.current_since(), mode])
        self._stillness = Stillness()
        self._survey.forget()
        return Reply(f"{TITLES[mode]} on", case.name)

    def switch_off(self, named: Mode = "automatic") -> Reply:
        """Either command ends either mode."""
        title = TITLES[self.mode or named]
        self._store.db.set("automatic", None)
        return Reply(f"{title} off")

    def news(self, case: Case | None) -> str | None:
        """Automatic capture ends when the case has enough. A survey says so, once, and goes on."""
        if case is None or case.state != "open":
            return self.switch_off().text
        if self._told_enough or not self._has_enough(case):
            return None
        self._told_enough = True
        return (
            "The case has enough"
            if self.mode == "survey"
            else f"{self.switch_off().text}: the case has enough"
        )

    def consider(self, case: Case, raw: Frame, shot: Shot, quality: Quality) -> Reply | None:
        if self.mode == "survey":
            return self._survey.consider(case, raw, shot, quality)
        if not self._stillness.update(shot.frame, quality):
            return None
        self._intake.check_room(case)
        candidate = self._intake.examine(case, shot, self._navigator.lead(raw))
        if candidate.seen_share >= NEW_BELOW_SHARE:
            return None
        request = unasked_capture(case, "automatic")
        picture = self._store.pictures.put(encode_lossless(raw.rgb))
        reply = self._store.journal.once(request, lambda: self._intake.add(request, candidate, picture))
        self._navigator.anchor(raw, reply.field or 0, Pose())
        return reply

    def _has_enough(self, case: Case) -> bool:
        if (case.id, case.assessed) != self._counted[0]:
            verdict = self._store.cases.verdict(case)
            enough = bool(verdict and 0 < verdict.assessment.enough <= verdict.assessment.count)
            self._counted = (case.id, case.assessed), enough
        return self._counted[1] and not case.stale
