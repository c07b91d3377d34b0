"""What a command is aimed at: a case, one of its fields, one of its objects."""

from station.bus.commands import COMMANDS
from station.bus.messages import Request
from station.casework.view import chosen_field
from station.errors import StationError
from station.store.cases import Case
from station.store.fields import StoredField
from station.store.store import Store
from station.workflows.protocol import Measurements


def case_of(store: Store, request: Request) -> Case:
    """Refuses a command that was meant for a case that is no longer the current one."""
    if not request.case:
        raise StationError("no case is open: start one first")
    case, current = store.cases.named(request.case), store.cases.current()
    if COMMANDS[request.name].of_case and not request.named and (current is None or current.id != case.id):
        raise StationError(f"case {case.name} is no longer the current case; nothing was done")
    return case


def open_case_of(store: Store, request: Request) -> Case:
    case = case_of(store, request)
    if case.state != "open":
        raise StationError(f"case {case.name} is signed: only an amendment can change it")
    return case


def field_of(store: Store, case: Case, request: Request) -> StoredField:
    if request.field is None:
        field = chosen_field(case, store.fields.of(case))
    else:
        field = store.fields.get(request.field)
    if field is None or field.case_id != case.id:
        raise StationError("the case has no such field" if request.field else "the case has no field yet")
    return field


def object_of(case: Case, request: Request) -> int | None:
    """What was clicked; or, where the command names no field, what was chosen before."""
    return case.query.object if request.field is None and request.object is None else request.object


def number_in(request: Request) -> int:
    text = (request.value or "").strip()
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise StationError(f"expected a number, not {text[:20]!r}")
    return int(text)


def measurements_of(store: Store, field: StoredField) -> Measurements:
    if measurements := store.fields.measurements(field.id):
        return measurements
    raise StationError(f"field {field.number} {'has failed' if field.error else 'is not measured yet'}")
