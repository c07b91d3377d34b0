"""Commands that add a signed case, or confirmed cells, to the library."""

import numpy as np

from station.bus.messages import Reply, Request
from station.casework.confirmed_cells import add_reference, enter_cell
from station.casework.edits import give_class, object_classes
from station.casework.target import case_of, measurements_of, objects_of
from station.errors import StationError
from station.library.labels import class_for, known_class
from station.store.cases import Case
from station.store.store import Store
from station.support.text import counted
from station.workflows.registry import declaration_of
from station.workflows.selection import Selection, place_of


def promoted_key(case: Case) -> str:
    return f"promoted {case.id}"


def promote(store: Store, request: Request) -> Reply:
    """As the class that is named, or else as its diagnosis."""
    case = case_of(store, request)
    if store.references.with_key(case.workflow, promoted_key(case)):
        raise StationError(f"case {case.name} is in the library already")
    if _library_labels_objects(store, case):
        raise StationError("this library is of labelled cells: confirm the case's cells one by one")
    _check_simulated(store, case)
    label = known_class(request.value or case.diagnosis, store.classes(case.workflow), request.new_class)
    label, verdict, fields = class_for(store, case.workflow, label), store.cases.verdict(case), []
    for field in store.fields.of(case):
        if verdict and (tally := verdict.tallies[field.id]).counted:
            measurements = measurements_of(store, field)
            places = measurements.centres[np.isin(measurements.ids, tally.excluded + tally.repeated)]
            without = tuple(places.tolist())
            types = tuple((place_of(measurements, id_), each.label) for id_, each in tally.decisions.items())
            fields.append((field, Selection(False, field.region, tuple(field.added), None, without, types)))
    if not fields:
        raise StationError("no field of this case counts, so it has nothing to add to the library")
    add_reference(store, case, promoted_key(case), label, fields)
    return Reply(f"Case {case.name} joins the library as {label}", case.name)


def confirm(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    declaration = declaration_of(case.workflow)
    if not declaration.library_of_objects or _library_labels_objects(store, case) is False:
        raise StationError("this library is of labelled patients: sign the case and promote it whole")
    _check_simulated(store, case)
    label = known_class(request.value, object_classes(store, case.workflow), request.new_class)
    label, picked = class_for(store, case.workflow, label), objects_of(store, case, request)
    if case.state == "open":
        return give_class(store, case, picked, "confirm", label)
    for each in picked:  # a signed case takes no edit, so `library remove` takes these back
        enter_cell(store, case, each.field, each.place, label)
    text = f"{counted(len(picked), *declaration.noun)} added to the library as {label}"
    return Reply(text, case.name, picked[0].field.id)


def _library_labels_objects(store: Store, case: Case) -> bool | None:
    record = store.models.active(case.workflow, store.settings.of(case.workflow).method)
    return record.labels_objects if record else None


def _check_simulated(store: Store, case: Case) -> None:
    if case.simulated != store.references.simulated:
        raise StationError("simulated and real cases cannot share a library")
