"""Making a shot a field of a case."""

import math
import time
import uuid
from dataclasses import dataclass

from station.bus.client import QueueFull
from station.bus.messages import Reply, Request
from station.casework.calibration import Shot
from station.casework.target import case_of
from station.errors import StationError
from station.imaging.overlap import Placement, Signature, locate_all, sign
from station.imaging.quality import Quality, judge
from station.store.cases import Case
from station.store.fields import Provenance
from station.store.steps import Presence
from station.store.store import Store
from station.support.text import printable

MAX_FIELDS_IN_A_CASE = 1000
REPEAT_SHARE = 0.9


def unasked_capture(case: Case, via: str) -> Request:
    """The command that automatic capture and the watched folder give themselves."""
    return Request("capture", case.name, id=uuid.uuid4().hex, user="station", via=via, deadline=math.inf)


@dataclass(frozen=True)
class Candidate:
    """A shot that has been looked at, before the write lock is taken."""

    shot: Shot
    quality: Quality
    signature: Signature
    overlaps: list[tuple[int, Placement]]
    started: float

    @property
    def seen_share(self) -> float:
        return sum(placement.share for _, placement in self.overlaps)


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._signatures: dict[int, Signature] = {}  # of the last case's fields

    def check_room(self, case: Case) -> None:
        if (limit := self._store.settings.queue_limit) <= self._store.fields.count_pending():
            raise QueueFull(f"the queue is full: {limit} fields are waiting to be measured")
        if self._store.fields.count(case) >= MAX_FIELDS_IN_A_CASE:
            raise StationError(f"a case holds at most {MAX_FIELDS_IN_A_CASE:,} fields")

    def examine(self, case: Case, shot: Shot) -> Candidate:
        started, fields, signature = time.time(), self._store.fields, sign(shot.frame)
        known = ((each, self._signatures.get(each) or fields.signature(each)) for each in fields.ids(case))
        self._signatures = {field_id: earlier for field_id, earlier in known if earlier}
        placements = zip(
            self._signatures, locate_all(signature, list(self._signatures.values())), strict=True
        )
        overlaps = [(field_id, placement) for field_id, placement in placements if placement]
        return Candidate(shot, judge(shot.frame), signature, overlaps, started)

    def add(self, request: Request, candidate: Candidate, picture: str) -> Reply:
        """Call it inside the command's transaction, where the case can no longer change."""
        frame, store = candidate.shot.frame, self._store
        case = case_of(store, request)
        if store.fields.pictures(case) and case.simulated != frame.simulated:
            raise StationError("simulated and real fields cannot share a case")
        store.pictures.check_present(picture)
        provenance = Provenance(
            captured=candidate.started,
            picture=picture,
            flat_field=candidate.shot.flat_field,
            mpp=frame.mpp,
            width=frame.rgb.shape[1],
            height=frame.rgb.shape[0],
            source=printable(candidate.shot.source),
            objective=frame.objective,
            stage_um=frame.stage_um,
            notes=list(frame.notes),
            quality=candidate.quality,
            overlaps=candidate.overlaps,
        )
        field = store.fields.add(case, provenance, candidate.signature)
        store.steps.add(case.id, f"the capture of field {field.number}", Presence(field.id, True), [])
        store.cases.update(case.id, simulated=frame.simulated)
        shared = "; the same picture is in another case" * store.fields.in_another_case(picture, case)
        return Reply(f"Field {field.number} captured{self._remark(candidate)}{shared}", case.name, field.id)

    def _remark(self, candidate: Candidate) -> str:
        if candidate.quality.problem:
            return f", and left out: {candidate.quality.problem}"
        for field_id, placement in sorted(candidate.overlaps, key=lambda overlap: -overlap[1].share):
            if earlier := self._store.fields.get(field_id):
                verb = "repeats" if placement.share > REPEAT_SHARE else "overlaps"
                return f"; it {verb} field {earlier.number}"
        return ""
