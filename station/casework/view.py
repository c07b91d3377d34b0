"""A case as clients and reports show it."""

import msgspec
import numpy as np

from station.casework.frames import load_frame
from station.casework.grader import Grader
from station.imaging.region import Region
from station.store.cases import Case, Signing, Tally, Verdict
from station.store.fields import StoredField
from station.store.store import Store
from station.workflows.assessment import Assessment, Neighbour

CROP_MARGIN = 0.3  # of the object's longer side


class CaseView(msgspec.Struct):
    case: Case
    fields: list[StoredField]
    verdict: Verdict | None  # the last one stored: see `updating`
    signings: list[Signing]  # the signature, then any amendments
    updating: bool  # the case has changed since the verdict, so its suggestion must not be relied on

    @property
    def assessment(self) -> Assessment:
        return self.verdict.assessment if self.verdict else Assessment(reason="not assessed yet")

    @property
    def chosen_field(self) -> StoredField | None:
        return chosen_field(self.case, self.fields)

    def tally(self, field: StoredField) -> Tally:
        return (self.verdict.tallies.get(field.id) if self.verdict else None) or Tally()


def chosen_field(case: Case, fields: list[StoredField]) -> StoredField | None:
    """The one a person pointed at, or else the newest."""
    return next((field for field in fields if field.id == case.query.field), fields[-1] if fields else None)


def view_case(store: Store, name: str, assess: bool = False) -> CaseView:
    """With `assess`, an outdated verdict is made afresh here, so that no daemon is needed."""
    with store.db.snapshot():
        case = store.cases.named(name)
        fields = store.fields.of(case)
        view = CaseView(case, fields, store.cases.verdict(case), store.cases.signings(case), case.stale)
        if assess and case.stale:
            view.verdict, view.updating = Grader(store).verdict(case), any(field.pending for field in fields)
            if view.updating:
                view.assessment.label, view.assessment.reason = None, "some fields are not measured yet"
    return view


def crop_object(rgb: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A square round one row of `Measurements.boxes`, as far as the picture reaches."""
    x, y, width, height = box.tolist()
    side = round(max(width, height) * (1 + 2 * CROP_MARGIN))
    square = Region(x + (width - side) // 2, y + (height - side) // 2, side, side)
    return np.ascontiguousarray(rgb[square.clipped(rgb.shape[1], rgb.shape[0]).slices])


def neighbour_picture(store: Store, verdict: Verdict, neighbour: Neighbour) -> np.ndarray | None:
    """The reference's picture, or the cell in it. None once it has left the library."""
    if (stored := store.references.picture(neighbour.field)) is None:
        return None
    rgb = load_frame(store.pictures, stored).rgb
    measurements = store.references.measurements(stored.id, verdict.version)
    if measurements is None or neighbour.object not in measurements.ids.tolist():
        return rgb
    return crop_object(rgb, measurements.boxes[measurements.ids == neighbour.object][0])
