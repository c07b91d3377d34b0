"""Where on the case's map the microscope is looking."""

from collections import OrderedDict

import msgspec

from station.bus.messages import Reply, Request
from station.casework.intake import Intake
from station.casework.navigation import choose_field
from station.casework.target import case_of
from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.overlap import signature_of
from station.imaging.quality import Quality
from station.slides.atlas import Sighting
from station.slides.pose import Lead, Place, Pose, ViewPlace
from station.slides.tracker import Track, Tracker
from station.store.cases import Case
from station.store.fields import StoredField
from station.store.store import Store

CHECK_EVERY_S = 1.0  # against the pictures, while the stage is slow
SLOW = 0.3  # field widths a second
FRAMES_REMEMBERED = 300


class Navigator:
    def __init__(self, intake: Intake) -> None:
        self._intake, self._tracker = intake, Tracker()
        self._tracks: OrderedDict[float, Track] = OrderedDict()  # by the frames' times
        self._anchor: tuple[Track, Lead] | None = None  # a frame, and how a field lay in it
        self._checked: tuple[float, Track] | None = None
        self._slide: tuple[int, int] | None = None
        self.track: Track | None = None
        self.view: ViewPlace | None = None

    def follow(self, case: Case | None, frame: Frame, quality: Quality) -> None:
        if (slide := (case.id, case.slide) if case else None) != self._slide:
            self._slide, self._anchor, self._checked = slide, None, None
        self.track, self.view = self._tracker.follow(frame, quality.tissue), None
        if self.track is None or case is None:
            return
        self._tracks[frame.taken] = self.track
        if len(self._tracks) > FRAMES_REMEMBERED:
            self._tracks.popitem(last=False)
        atlas = self._intake.atlas(case)
        if (
            atlas.fields
            and not quality.problem
            and self.track.speed < SLOW
            and self._is_due(frame, self.track)
        ):
            self._checked = frame.taken, self.track
            self.anchor_by(frame, atlas.sight(signature_of(frame), self.lead(frame), islands_too=False))
        if (lead := self.lead(frame)) and lead.field in atlas.fields:
            self.view = ViewPlace(lead.field, lead.pose.inverse(), *frame.rgb.shape[1::-1])

    def _is_due(self, frame: Frame, track: Track) -> bool:
        if self._checked is None:
            return True
        when, then = self._checked
        moved = track.run != then.run or abs(track.corner - then.corner) > 0.1 * frame.rgb.shape[1]
        return moved and frame.taken - when > CHECK_EVERY_S

    def lead(self, frame: Frame) -> Lead | None:
        """For any recent frame that was followed without a break from a known place."""
        track = self._tracks.get(frame.taken)
        if track is None or self._anchor is None or track.run != self._anchor[0].run:
            return None
        then, lead = self._anchor
        pose = Pose.of(lead.pose.origin + then.corner - track.corner, lead.pose.factor)
        return Lead(lead.field, pose, lead.travelled + abs(track.travelled - then.travelled))

    def place(self, case: Case, frame: Frame) -> Place | None:
        atlas, lead = self._intake.atlas(case), self.lead(frame)
        return atlas.place_by(lead.field, lead.pose) if lead and lead.field in atlas.fields else None

    def anchor_by(self, frame: Frame, sighting: Sighting) -> None:
        led = {lead.field for lead in sighting.leads}
        if seen := [each for each in sighting.overlaps if each[0] not in led]:
            field_id, placement = max(seen, key=lambda each: each[1].share)
            self.anchor(frame, field_id, Pose.from_placement(placement))

    def anchor(self, frame: Frame, field_id: int, pose: Pose) -> None:
        if track := self._tracks.get(frame.taken):
            self._anchor = track, Lead(field_id, pose, 0.0)

    def way_to(self, case: Case, field: StoredField) -> str:
        """In the directions of the picture on the screen."""
        places, view = self._intake.atlas(case).places, self.view
        if view is None or view.field not in places:
            return "to be shown the way, rest the live view on tissue that was captured"
        if places[view.field].island != places[field.id].island:
            return "it is on another slide, or on a part that is not joined to this one"
        to_view, size = places[view.field].pose.after(view.pose).inverse(), complex(view.width, view.height)
        way = to_view(places[field.id].pose(complex(field.width, field.height) / 2)) - size / 2
        axes = (way.real / view.width, "right", "left"), (way.imag / view.height, "down", "up")
        steps = [
            f"{length:g} field{'s' * (length != 1)} {onward if fields > 0 else back}"
            for fields, onward, back in axes
            if (length := round(abs(fields) * 2) / 2)
        ]
        return f"move the view {' and '.join(steps)}" if steps else "it is in view"


def show_worst_area(store: Store, request: Request, navigator: Navigator) -> Reply:
    case = case_of(store, request)
    verdict = store.cases.verdict(case)
    if not verdict or not (field := store.fields.get(verdict.assessment.worst_field or 0)):
        raise StationError("no area of this case stands out yet")
    reply = choose_field(store, msgspec.structs.replace(request, field=field.id, value=None))
    reply.text = f"The worst area is field {field.number}: {navigator.way_to(case, field)}"
    return reply
