"""What the page is told, read from the store."""

from typing import Any

import msgspec
import numpy as np

from station.browser.pyramid import Pyramid
from station.bus.live import LiveView
from station.casework.target import measurements_of
from station.casework.view import CROP_MARGIN, CaseView, neighbour_picture, view_case
from station.errors import StationError
from station.imaging.encode import encode_jpeg, encode_png
from station.imaging.outlines import Outlines
from station.imaging.region import Region
from station.imaging.resize import shrink
from station.reports.case_page import thumbnail
from station.reports.dossier import shown_values, workflow_behind
from station.reports.pages import name_and_unit
from station.store.fields import StoredField
from station.store.store import Store
from station.workflows.assessment import Neighbour
from station.workflows.protocol import Measurements, Workflow
from station.workflows.registry import declaration_of

ENLARGED_SIDE = 2048


def as_json(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=lambda array: array.ravel().tolist())


def _parcel(head: dict[str, Any], tail: bytes) -> bytes:
    """The length of a JSON head in four bytes, the head, and then a picture or numbers."""
    text = as_json(head)
    return len(text).to_bytes(4, "little") + text + tail


def current_case(store: Store) -> dict[str, Any] | None:
    with store.db.snapshot():
        if (case := store.cases.current()) is None:
            return None
        view = view_case(store, case.name)
    chosen = view.chosen_field
    return msgspec.structs.asdict(view.case) | {
        "noun": declaration_of(case.workflow).noun,
        "classes": list(dict.fromkeys([*view.assessment.scores, *store.classes(case.workflow)])),
        "updating": view.updating,
        "signings": view.signings,
        "version": view.verdict.version if view.verdict else None,
        "assessment": msgspec.structs.replace(view.assessment, features={}, ranges={}, objects=[]),
        "fields": [_field(view, field) for field in view.fields],
        "chosen": chosen.id if chosen else None,
        "tally": view.tally(chosen) if chosen else None,
        "objects": [each for each in view.assessment.objects if chosen and each.field == chosen.id],
    }


def _field(view: CaseView, field: StoredField) -> dict[str, Any]:
    names = "id", "number", "state", "generation", "width", "height", "mpp", "region", "source"
    tally = view.tally(field)
    return {name: getattr(field, name) for name in names} | {
        "counted": tally.counted,
        "left_out": field.error or tally.left_out,
        "remarks": [*field.quality.warnings, *field.notes],
    }


def stored_field(store: Store, field_id: int) -> StoredField:
    if field := store.fields.get(field_id):
        return field
    raise StationError("there is no such field")


def _workflow(store: Store, field: StoredField, measurements: Measurements) -> Workflow:
    return workflow_behind(store, store.cases.by_id(field.case_id).workflow, measurements)


def field_objects(store: Store, field_id: int) -> bytes:
    """Outlines, and after them a row of float32 for each measured object."""
    with store.db.snapshot():
        field = stored_field(store, field_id)
        measurements, drawing = measurements_of(store, field), store.fields.drawing(field_id)
        keys, values = shown_values(_workflow(store, field, measurements), measurements)
    head = {"drawing": drawing, "measured": measurements.ids, "columns": [name_and_unit(key) for key in keys]}
    return _parcel(head, values.astype("<f4").tobytes())


def close_up(store: Store, pyramid: Pyramid, field_id: int, object_id: int) -> bytes:
    """One object's outlines, its rebuilt shape where the workflow has one, and a PNG of `region`."""
    with store.db.snapshot():
        field = stored_field(store, field_id)
        measurements, drawing = measurements_of(store, field), store.fields.drawing(field_id)
        sketch = _workflow(store, field, measurements).sketch
    if drawing is None or object_id not in measurements.ids.tolist():
        raise StationError("the field has no such object")
    row = measurements.ids.tolist().index(object_id)
    x, y, width, height = measurements.boxes[row].tolist()
    margin = round(CROP_MARGIN * max(width, height))
    region = Region(x - margin, y - margin, width + 2 * margin, height + 2 * margin)
    region = region.clipped(field.width, field.height)
    head = {
        "region": region,
        "outlines": _polygons(drawing.outlines, object_id),
        "nuclei": _polygons(drawing.nuclei, object_id) if drawing.nuclei else [],
        "sketch": sketch(measurements, row),
    }
    return _parcel(head, encode_png(pyramid.level(store, field, 0)[region.slices]))


def _polygons(outlines: Outlines, object_id: int) -> list[np.ndarray]:
    return [polygon for number, polygon in outlines.polygons() if number == object_id]


def neighbour_jpeg(store: Store, field_id: int, object_id: int | None, enlarged: bool) -> bytes:
    """Of a neighbour of the current case."""
    verdict = store.cases.verdict(case) if (case := store.cases.current()) else None
    wanted = Neighbour(0, "", 0, field_id, object_id)
    if verdict is None or (rgb := neighbour_picture(store, verdict, wanted)) is None:
        raise StationError("that reference is no longer in the library")
    return encode_jpeg(shrink(rgb, ENLARGED_SIDE), 95) if enlarged else thumbnail(rgb)


def live_parcel(view: LiveView) -> bytes:
    head = msgspec.structs.asdict(view)
    return _parcel(head, head.pop("jpeg"))
