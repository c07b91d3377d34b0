"""Every change to an open case is a step, which can be undone and redone."""

from collections.abc import Sequence

import msgspec

from station.bus.messages import Reply, Request
from station.casework.confirmed_cells import follow_edits
from station.casework.target import case_of
from station.errors import StationError
from station.store.cases import Case
from station.store.steps import Change, Edit, Extent, Facts, Presence
from station.store.store import Store
from station.workflows.assessment import Query

_ASSESSED_FACTS = {"inputs"}


def take_step(
    store: Store, case: Case, title: str, change: Change | None = None, edits: Sequence[Edit] = ()
) -> None:
    store.steps.add(case.id, title, change, list(edits))
    _apply(store, case, change, forward=True)


def undo_or_redo(store: Store, request: Request) -> Reply:
    case, forward = case_of(store, request), request.name == "redo"
    step = store.steps.next_to_redo(case.id) if forward else store.steps.next_to_undo(case.id)
    if step is None:
        raise StationError(f"there is nothing to {request.name}")
    if request.step not in (None, step.id):
        raise StationError(f"the case has changed: {request.name} would now act on {step.title}")
    store.steps.set_undone(step, not forward)
    _apply(store, case, step.change, forward)
    field = None if step.change is None or isinstance(step.change, Facts) else step.change.field
    return Reply(f"{'Redid' if forward else 'Undid'} {step.title}", case.name, field)


def restore(store: Store, request: Request) -> Reply:
    """The removed field that was clicked, or else the newest."""
    case = case_of(store, request)
    if not (removed := [each for each in store.fields.removed(case) if request.field in (None, each.id)]):
        raise StationError("the case has no such removed field" if request.field else "no field was removed")
    take_step(store, case, "bringing back a field", Presence(removed[-1].id, True))
    return Reply(
        f"Field {store.fields.ids(case).index(removed[-1].id) + 1} is back", case.name, removed[-1].id
    )


def _apply(store: Store, case: Case, change: Change | None, forward: bool) -> None:
    if isinstance(change, Facts):
        store.cases.update(case.id, **(change.after if forward else change.before))
        if _ASSESSED_FACTS & change.after.keys():
            store.cases.revise(case.id)
        elif "draft" not in change.after:  # the signer states the diagnosis in any case
            store.cases.revise_text(case.id)
        return
    if isinstance(change, Presence):
        _set_presence(store, case, change.field, change.present == forward)
    elif isinstance(change, Extent) and (field := store.fields.get(change.field)):
        region, added = change.after if forward else change.before
        store.fields.start_again(field, region=region, added=added)
        store.cases.update(case.id, query=Query(field.id, None, case.query.attributes))  # numbers will change
    store.cases.revise(case.id)
    follow_edits(store, case)


def _set_presence(store: Store, case: Case, field_id: int, present: bool) -> None:
    if present:
        from station.casework.overlaps import link_again  # loads OpenCV

        store.fields.bring_back(next(each for each in store.fields.removed(case) if each.id == field_id))
        link_again(store, case, field_id)
    elif field := store.fields.get(field_id):
        store.fields.remove(field)
    query = msgspec.structs.replace(case.query, field=field_id if present else None, object=None)
    store.cases.update(case.id, query=query)
