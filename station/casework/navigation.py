"""Commands that move the attention that voice, keys and mouse share."""

import re

from station.bus.messages import Reply, Request
from station.casework.target import case_of, field_of, measurements_of, number_in, object_of, open_case_of
from station.errors import StationError
from station.store.cases import Case
from station.store.fields import StoredField
from station.store.store import Store
from station.workflows.assessment import ATTRIBUTES, Query
from station.workflows.selection import place_of


def choose_field(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    if request.value is None:
        return _point_at(store, case, field_of(store, case, request), None)
    fields, number = store.fields.of(case), number_in(request)
    if not 1 <= number <= len(fields):
        raise StationError(f"the case has no field {number}")
    return _point_at(store, case, fields[number - 1], None)


def choose_cell(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    object_id = number_in(request) if request.object is None else request.object
    return _point_at(store, case, field_of(store, case, request), object_id)


def step(store: Store, request: Request) -> Reply:
    """Through the cells if one is chosen, on into the next field; otherwise through the fields."""
    case = case_of(store, request)
    here, sign = field_of(store, case, request), 1 if request.name == "next" else -1
    onward = [field for field in store.fields.of(case)[::sign] if sign * (field.id - here.id) > 0]
    if (chosen := case.query.object) is None:
        if not onward:
            raise StationError(f"there is no {request.name} field")
        return _point_at(store, case, onward[0], None)
    for field in [here, *onward]:
        if measurements := store.fields.measurements(field.id):
            for object_id in sorted(measurements.ids.tolist())[::sign]:
                if field is not here or sign * (object_id - chosen) > 0:
                    return _point_at(store, case, field, object_id)
    raise StationError(f"there is no {request.name} cell")


def find_similar(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    attributes = tuple(
        dict.fromkeys(re.findall(r"\w+", (request.value or "").lower().replace("color", "colour")))
    )
    if unknown := [name for name in attributes if name not in ATTRIBUTES]:
        raise StationError(f"unknown attribute {unknown[0][:20]!r}: expected {', '.join(ATTRIBUTES)}")
    field, object_id = field_of(store, case, request), object_of(case, request)
    case.query = Query(attributes=attributes)
    reply = _point_at(store, case, field, object_id)
    reply.text = f"Finding similar by {' and '.join(attributes)}" if attributes else "Finding similar"
    return reply


def _point_at(store: Store, case: Case, field: StoredField, object_id: int | None) -> Reply:
    if object_id is not None:
        place_of(measurements_of(store, field), object_id)
    store.cases.update(case.id, query=Query(field.id, object_id, case.query.attributes))
    store.cases.revise(case.id)
    text = f"Field {field.number}" + ("" if object_id is None else f", cell {object_id}")
    return Reply(text, case.name, field.id)
