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
from station.imaging.encode import encode_jpeg
from station.imaging.overlap import Signature, signature_of
from station.imaging.quality import Quality, judge
from station.imaging.resize import shrink
from station.slides.atlas import Atlas, Sighting
from station.slides.pose import Lead
from station.store.cases import Case
from station.store.fields import THUMBNAIL_SIDE, Provenance
from station.store.steps import Presence
from station.store.store import Store
from station.support.text import printable

MAX_FIELDS_IN_A_CASE, MAX_AREA_MM2, MAX_GIGABYTES = 1000, 1000, 10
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
    sighting: Sighting
    thumbnail: bytes
    started: float

    @property
    def seen_share(self) -> float:
        return sum(placement.share for _, placement in self.sighting.overlaps)


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._atlas = Atlas(self._signature)
        self._known = 0, 0, 0.0  # its case, the count of its fields, and the sum of their ids

    def atlas(self, case: Case) -> Atlas:
        """Up to date with the store."""
        fields = self._store.fields
        if (now := (case.id, *fields.totals(case)[:2])) != self._known:
            _, count, id_sum = self._known
            one_more = now[:2] == (self._known[0], count + 1) and fields.get(int(now[2] - id_sum))
            if (
                one_more
                and one_more.case_id == case.id
                and one_more.id > next(reversed(self._atlas.fields), 0)
            ):
                self._atlas.add(one_more)
            else:
                self._atlas.reset(fields.of(case))
            self._known = now
        return self._atlas

    def _signature(self, field_id: int) -> Signature | None:
        """Blank glass can join nothing, and every later field would be compared with it."""
        field = self._store.fields.get(field_id)
        return self._store.fields.signature(field_id) if field and field.quality.tissue else None

    def check_room(self, case: Case) -> None:
        if (limit := self._store.settings.queue_limit) <= self._store.fields.count_pending():
            raise QueueFull(f"the queue is full: {limit} fields are waiting to be measured")
        held = self._store.fields.totals(case)
        limits = {
            f"{MAX_FIELDS_IN_A_CASE:,} fields": held.fields >= MAX_FIELDS_IN_A_CASE,
            f"{MAX_AREA_MM2:,} mm² of fields": held.area_mm2 >= MAX_AREA_MM2,
            f"{MAX_GIGABYTES} GB of pictures": held.gigabytes >= MAX_GIGABYTES,
        }
        if reached := [limit_text for limit_text, is_reached in limits.items() if is_reached]:
            raise StationError(f"a case holds at most {reached[0]}")

    def examine(self, case: Case, shot: Shot, lead: Lead | None = None) -> Candidate:
        """`lead` is where tracking puts the view."""
        started, signature = time.time(), signature_of(shot.frame)
        thumbnail = encode_jpeg(shrink(shot.frame.rgb, THUMBNAIL_SIDE))
        return Candidate(
            shot, judge(shot.frame), signature, self.atlas(case).sight(signature, lead), thumbnail, started
        )

    def add(self, request: Request, candidate: Candidate, picture: str) -> Reply:
        """Call it inside the command's transaction, where the case can no longer change."""
        frame, store = candidate.shot.frame, self._store
        case = case_of(store, request)
        if case.simulated != frame.simulated and store.fields.pictures(case):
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
            overlaps=candidate.sighting.overlaps,
            leads=candidate.sighting.leads,
            slide=case.slide,
            stored_bytes=store.pictures.path(picture).stat().st_size,
        )
        field = store.fields.add(case, provenance, candidate.signature, candidate.thumbnail)
        store.steps.add(case.id, f"the capture of field {field.number}", Presence(field.id, True), [])
        store.cases.update(case.id, simulated=frame.simulated)
        shared = "; the same picture is in another case" * store.fields.in_another_case(picture, case)
        return Reply(f"Field {field.number} captured{self._remark(candidate)}{shared}", case.name, field.id)

    def _remark(self, candidate: Candidate) -> str:
        if candidate.quality.problem:
            return f", and left out: {candidate.quality.problem}"
        for field_id, placement in sorted(candidate.sighting.overlaps, key=lambda overlap: -overlap[1].share):
            if earlier := self._store.fields.get(field_id):
                verb = "repeats" if placement.share > REPEAT_SHARE else "overlaps"
                return f"; it {verb} field {earlier.number}"
        return ""
