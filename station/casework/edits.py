"""Commands that change what counts in a case. Each can be undone."""

from station.bus.messages import Reply, Request
from station.casework.target import field_of, measurements_of, number_in, object_of, open_case_of
from station.errors import StationError
from station.imaging.region import Region
from station.store.cases import Case
from station.store.fields import StoredField
from station.store.store import Store
from station.support.text import checked, counted, spelt_as
from station.workflows.assessment import UNIDENTIFIED, Query
from station.workflows.selection import Point, place_of


def exclude_or_include(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    field = field_of(store, case, request)
    object_id = number_in(request) if request.value else object_of(case, request)
    place = None if object_id is None else place_of(measurements_of(store, field), object_id)
    store.cases.add_edit(case, field.id, request.name, place, None)
    what = f"Field {field.number}" if object_id is None else f"Cell {object_id} of field {field.number}"
    return Reply(f"{what} {request.name}d", case.name, field.id)


def confine(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    field = field_of(store, case, request)
    region = Region.parse(request.value).clipped(field.width, field.height) if request.value else None
    # The edit keeps the region that it replaces, for undo.
    store.cases.add_edit(case, field.id, "region", None, str(field.region) if field.region else None)
    _set_region(store, case, field, region)
    extent = f"confined to {region}" if region else "is whole again"
    return Reply(f"Field {field.number} {extent}", case.name, field.id)


def reclassify(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    field, object_id, place = chosen_cell(store, case, request)
    label = checked(request.value, "the class")
    label = spelt_as(label, [*store.classes(case.workflow), UNIDENTIFIED]) or label
    store.cases.add_edit(case, field.id, "reclassify", place, label)
    return Reply(f"Cell {object_id} of field {field.number} is {label}", case.name, field.id)


def chosen_cell(store: Store, case: Case, request: Request) -> tuple[StoredField, int, Point]:
    """The object meant, where objects can have classes of their own."""
    field, object_id = field_of(store, case, request), object_of(case, request)
    measurements = measurements_of(store, field)
    if measurements.subject is None:
        raise StationError("this field has no cell that can have a class of its own")
    if object_id is None:
        raise StationError("choose a cell first")
    return field, object_id, place_of(measurements, object_id)


def undo(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    fields, edits = store.fields.of(case), store.cases.edits(case)
    if not fields:
        raise StationError("there is nothing to undo")
    if not edits or edits[-1].newest_field_id < fields[-1].id:
        store.fields.remove(fields[-1])
        store.cases.update(case.id, query=Query(attributes=case.query.attributes))
        return Reply(f"Field {fields[-1].number} removed", case.name, fields[-1].id)
    edit = edits[-1]
    field = next(field for field in fields if field.id == edit.field_id)
    store.cases.remove_edit(case, edit)
    if edit.kind == "region":
        _set_region(store, case, field, Region.parse(edit.value) if edit.value else None)
    return Reply(f"Undid {edit.kind} in field {field.number}", case.name, field.id)


def retry(store: Store, request: Request) -> Reply:
    case = open_case_of(store, request)
    failed = [field for field in store.fields.of(case) if field.state == "failed"]
    if not failed:
        raise StationError("no field of this case has failed")
    for field in failed:
        store.fields.start_again(field, field.region)
    return Reply(f"Trying {counted(len(failed), 'field')} again", case.name)


def _set_region(store: Store, case: Case, field: StoredField, region: Region | None) -> None:
    store.fields.start_again(field, region)
    store.cases.update(case.id, query=Query(field.id, None, case.query.attributes))  # numbers will change
