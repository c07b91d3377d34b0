"""Commands that move the attention that voice, keys and mouse share. They change nothing that is signed."""

import re

from station.bus.messages import Reply, Request
from station.casework.edits import mark_named
from station.casework.target import case_of, field_of, measurements_of, number_in, object_of
from station.errors import StationError
from station.store.cases import Case, Verdict
from station.store.fields import StoredField
from station.store.store import Store
from station.support.text import counted, with_article
from station.workflows.assessment import Query
from station.workflows.registry import declaration_of
from station.workflows.selection import place_of


def choose_field(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    if request.value is None:
        return _point_at(store, case, field_of(store, case, request.field), None)
    fields, number = store.fields.of(case), number_in(request)
    if not 1 <= number <= len(fields):
        raise StationError(f"the case has no field {number}")
    return _point_at(store, case, fields[number - 1], None)


def choose_cell(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    object_id = number_in(request) if request.object is None else request.object
    return _point_at(store, case, field_of(store, case, request.field), object_id)


def step(store: Store, request: Request) -> Reply:
    """Through the objects if one is chosen, on into the next field; otherwise through the fields."""
    case = case_of(store, request)
    here, direction = field_of(store, case, request.field), 1 if request.name == "next" else -1
    onward = [field for field in store.fields.of(case)[::direction] if direction * (field.id - here.id) > 0]
    if (chosen := case.query.object) is None:
        if not onward:
            raise StationError(f"there is no {request.name} field")
        return _point_at(store, case, onward[0], None)
    for field in [here, *onward]:
        if measurements := store.fields.measurements(field.id):
            for object_id in sorted(measurements.ids.tolist())[::direction]:
                if field is not here or direction * (object_id - chosen) > 0:
                    return _point_at(store, case, field, object_id)
    raise StationError(f"there is no {request.name} {declaration_of(case.workflow).noun[0]}")


def next_doubtful(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    objects = _verdict(store, case).assessment.objects
    queue = [
        (each.field, each.object, each.label, bool(each.review) and not each.by_person) for each in objects
    ]
    return _next_open(store, case, queue, "nothing needs a look")


def next_marked(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    mark, verdict = mark_named(case, request.value), _verdict(store, case)
    answers = {field_id: tally.marks.get(mark, {}) for field_id, tally in verdict.tallies.items()}
    queue = [
        (each.field, each.object, f"{with_article(mark)}?", each.object not in answers[each.field])
        for gallery in verdict.assessment.galleries
        if gallery.mark == mark
        for each in gallery.exhibits
    ]
    return _next_open(store, case, queue, f"no {mark} candidate is left")


def find_similar(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    words = re.findall(r"\w+", (request.value or "").lower().replace("color", "colour"))
    attributes, known = tuple(dict.fromkeys(words)), declaration_of(case.workflow).attributes
    if attributes and not known:
        raise StationError(
            f"similar {case.workflow} cases are found by all their measurements, not by attribute"
        )
    if unknown := [name for name in attributes if name not in known]:
        raise StationError(f"unknown attribute {unknown[0][:20]!r}: expected {', '.join(known)}")
    field, object_id = field_of(store, case, request.field), object_of(case, request)
    case.query = Query(attributes=attributes)
    reply = _point_at(store, case, field, object_id)
    reply.text = f"Finding similar by {' and '.join(attributes)}" if attributes else "Finding similar"
    return reply


def _verdict(store: Store, case: Case) -> Verdict:
    if verdict := store.cases.verdict(case):
        return verdict
    raise StationError("the case is not assessed yet")


def _next_open(store: Store, case: Case, queue: list[tuple[int, int, str, bool]], when_none: str) -> Reply:
    """The first of `queue` that is still open after the chosen object, going round to the start."""
    chosen = case.query.field, case.query.object
    start = next((index + 1 for index, each in enumerate(queue) if each[:2] == chosen), 0)
    # An assessment that is under way has not heard yet of the answer that was just given.
    left = [
        each for each in queue[start:] + queue[:start] if each[3] and not (case.stale and each[:2] == chosen)
    ]
    if not left:
        raise StationError(when_none)
    field_id, object_id, label, _ = left[0]
    reply = _point_at(store, case, field_of(store, case, field_id), object_id)
    reply.text += f": {label} ({counted(len(left), 'is', 'are')} left)"
    return reply


def _point_at(store: Store, case: Case, field: StoredField, object_id: int | None) -> Reply:
    if object_id is not None:
        place_of(measurements_of(store, field), object_id)
    declaration = declaration_of(case.workflow)
    query = Query(field.id, object_id, case.query.attributes)
    store.cases.update(case.id, query=query, searching=bool(declaration.attributes))
    text = f"Field {field.number}" + ("" if object_id is None else f", {declaration.noun[0]} {object_id}")
    return Reply(text, case.name, field.id)
