"""Commands that add a signed case, or one confirmed cell, to the library."""

import numpy as np

from station.bus.messages import Reply, Request
from station.casework.edits import chosen_cell
from station.casework.target import case_of, measurements_of
from station.errors import StationError
from station.library.labels import class_for, patient_key
from station.store.cases import Case
from station.store.fields import StoredField
from station.store.references import ReferenceCase, ReferencePicture
from station.store.store import Store
from station.workflows.selection import Selection


def promote(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    verdict, key = store.cases.verdict(case), f"promoted {case.id}"
    if case.diagnosis is None or verdict is None:
        raise StationError("only a signed case can join the library")
    if store.references.with_key(case.workflow, key):
        raise StationError(f"case {case.name} is in the library already")
    if _library_labels_objects(store, case):
        raise StationError("this library is of labelled cells: confirm the case's cells one by one")
    pictures = []
    for field in store.fields.of(case):
        if (tally := verdict.tallies[field.id]).counted:
            measurements = measurements_of(store, field)
            places = measurements.centres[np.isin(measurements.ids, tally.excluded + tally.repeated)]
            pictures.append(_picture(field, Selection(region=field.region, without=tuple(places.tolist()))))
    if not pictures:
        raise StationError("no field of this case counts, so it has nothing to add to the library")
    label = _add(store, case, key, case.diagnosis, pictures)
    return Reply(f"Case {case.name} joins the library as {label}", case.name)


def confirm(store: Store, request: Request) -> Reply:
    case = case_of(store, request)
    field, object_id, place = chosen_cell(store, case, request)
    if _library_labels_objects(store, case) is False:
        raise StationError("this library is of labelled patients: sign the case and promote it whole")
    key = f"confirmed {field.id} at {place}"
    if earlier := store.references.with_key(case.workflow, key):
        store.references.remove(case.workflow, earlier.id)
    label = _add(
        store, case, key, request.value, [_picture(field, Selection(region=field.region, only=place))]
    )
    if case.state == "open":
        store.cases.add_edit(case, field.id, "reclassify", place, label)
    return Reply(
        f"Cell {object_id} of field {field.number} joins the library as {label}", case.name, field.id
    )


def _library_labels_objects(store: Store, case: Case) -> bool | None:
    record = store.models.active(case.workflow, store.settings.of(case.workflow).method)
    return record.labels_objects if record else None


def _picture(field: StoredField, selection: Selection) -> ReferencePicture:
    return ReferencePicture(
        picture=field.picture, selection=selection, flat_field=field.flat_field, mpp=field.mpp
    )


def _add(store: Store, case: Case, key: str, label: str | None, pictures: list[ReferencePicture]) -> str:
    if case.simulated != store.references.simulated:
        raise StationError("simulated and real cases cannot share a library")
    label, patient = class_for(store, case.workflow, label), patient_key(case.patient, f"case {case.id}")
    reference = ReferenceCase(key=key, name=case.name, label=label, patient=patient, case_id=case.id)
    reference_id = store.references.add(case.workflow, reference)
    for picture in pictures:
        store.references.add_picture(case.workflow, reference_id, picture)
    store.models.ask_for_training(case.workflow)
    return label
