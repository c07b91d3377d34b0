"""What a command is aimed at: a case, one of its fields, some of its objects."""

from typing import NamedTuple

from station.bus.commands import COMMANDS
from station.bus.messages import Request
from station.errors import StationError
from station.store.cases import Case
from station.store.fields import StoredField
from station.store.store import Store
from station.workflows.protocol import Measurements
from station.workflows.registry import declaration_of
from station.workflows.selection import Point, place_of


class Picked(NamedTuple):
    field: StoredField
    object: int
    place: Point
    measurements: Measurements


def case_of(store: Store, request: Request) -> Case:
    """Refuses a case that is no longer the current one, or is not in the state that the command needs."""
    if not request.case:
        raise StationError("no case is open: start one first")
    command, case, current = COMMANDS[request.name], store.cases.named(request.case), store.cases.current()
    if command.of_case and not request.named and (current is None or current.id != case.id):
        raise StationError(f"case {case.name} is no longer the current case; nothing was done")
    if command.state == "open" and case.state != "open":
        raise StationError(f"case {case.name} is signed: only an amendment can change it")
    if command.state == "signed" and case.state != "signed":
        raise StationError(f"case {case.name} is not signed: only a signed case can take that command")
    return case


def chosen_field(case: Case, fields: list[StoredField]) -> StoredField | None:
    """The one a person pointed at, or else the newest."""
    return next((field for field in fields if field.id == case.query.field), fields[-1] if fields else None)


def field_of(store: Store, case: Case, field_id: int | None) -> StoredField:
    field = chosen_field(case, store.fields.of(case)) if field_id is None else store.fields.get(field_id)
    if field is None or field.case_id != case.id:
        raise StationError("the case has no such field" if field_id else "the case has no field yet")
    return field


def object_of(case: Case, request: Request) -> int | None:
    """What was clicked; or, where the command names no field, what was chosen before."""
    return case.query.object if request.field is None and request.object is None else request.object


def objects_of(store: Store, case: Case, request: Request) -> list[Picked]:
    """Those selected, or else the one clicked or chosen."""
    if request.objects:
        return pick(store, case, request.objects)
    if (object_id := object_of(case, request)) is None:
        raise StationError(f"choose a {declaration_of(case.workflow).noun[0]} first")
    return pick(store, case, [(field_of(store, case, request.field).id, object_id)])


def pick(store: Store, case: Case, objects: list[tuple[int, int]]) -> list[Picked]:
    fields = {field_id: field_of(store, case, field_id) for field_id in {field_id for field_id, _ in objects}}
    found = {field_id: measurements_of(store, field) for field_id, field in fields.items()}
    return [
        Picked(fields[field_id], number, place_of(found[field_id], number), found[field_id])
        for field_id, number in dict.fromkeys(objects)
    ]


def number_in(request: Request) -> int:
    text = (request.value or "").strip()
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise StationError(f"expected a number, not {text[:20]!r}")
    return int(text)


def measurements_of(store: Store, field: StoredField) -> Measurements:
    if measurements := store.fields.measurements(field.id):
        return measurements
    raise StationError(f"field {field.number} {'has failed' if field.error else 'is not measured yet'}")
