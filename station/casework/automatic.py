"""Automatic capture: a field whenever the stage rests on sharp, new tissue, until the case has enough."""

from station.bus.messages import Reply
from station.casework.calibration import Shot
from station.casework.intake import Intake, unasked_capture
from station.errors import StationError
from station.imaging.encode import encode_lossless
from station.imaging.frame import Frame
from station.imaging.quality import Quality
from station.imaging.stillness import Stillness
from station.store.cases import Case
from station.store.store import Store

NEW_BELOW_SHARE = 0.5


class Automatic:
    """It is on for one case in one run of the daemon, so a slide left on the stage never enters the next."""

    def __init__(self, store: Store, intake: Intake, daemon_started: float) -> None:
        self._store, self._intake, self._run = store, intake, daemon_started
        self._stillness = Stillness()

    @property
    def on(self) -> bool:
        return self._store.db.get("automatic") == self._spell()

    def _spell(self) -> list[float]:
        return [self._run, self._store.cases.current_since()]

    def switch_on(self, case: Case) -> Reply:
        if self._has_enough(case):
            raise StationError("the case has enough already")
        self._store.db.set("automatic", self._spell())
        self._stillness = Stillness()
        return Reply("Automatic capture on", case.name)

    def switch_off(self) -> Reply:
        self._store.db.set("automatic", None)
        return Reply("Automatic capture off")

    def end_if_done(self, case: Case | None) -> str | None:
        if self.on and (case is None or case.state != "open" or self._has_enough(case)):
            return self.switch_off().text + (": the case has enough" if case and case.state == "open" else "")
        return None

    def consider(self, case: Case, raw: Frame, shot: Shot, quality: Quality) -> Reply | None:
        if not self._stillness.update(shot.frame, quality):
            return None
        self._intake.check_room(case)
        candidate = self._intake.examine(case, shot)
        if candidate.seen_share >= NEW_BELOW_SHARE:
            return None
        request = unasked_capture(case, "automatic")
        picture = self._store.pictures.put(encode_lossless(raw.rgb))
        return self._store.journal.once(request, lambda: self._intake.add(request, candidate, picture))

    def _has_enough(self, case: Case) -> bool:
        verdict = None if case.stale else self._store.cases.verdict(case)
        return bool(verdict and 0 < verdict.assessment.enough <= verdict.assessment.count)
