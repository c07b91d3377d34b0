"""Each object's type and status, and who decided them."""

from typing import NamedTuple

import numpy as np

from station.errors import StationError
from station.record.case_record import CaseRecord, FieldRecord, ObjectRecord, Status
from station.record.wording import object_decision
from station.store.cases import Tally
from station.store.store import Store
from station.workflows.assessment import Assessment
from station.workflows.protocol import TYPE, Column, Measurements


class Describer:
    """Of the objects of one assessed case."""

    def __init__(self, assessment: Assessment, tallies: dict[int, Tally]) -> None:
        self._results = {
            (each.field, each.object): each for each in assessment.objects if each.field in tallies
        }
        self._grounds = {each.field: each.grounds for each in assessment.fields}
        self._tallies = tallies
        self._statuses: dict[int, dict[int, Status]] = {}
        self._ground_sets: dict[int, set[int]] = {}

    def __call__(self, field_id: int, object_id: int, measured_type: str | None = None) -> ObjectRecord:
        tally = self._tallies.get(field_id) or Tally()
        if field_id not in self._statuses:
            self._statuses[field_id] = dict.fromkeys(tally.repeated, "counted before")
            self._statuses[field_id].update(dict.fromkeys(tally.excluded, "excluded"))
            self._ground_sets[field_id] = set(self._grounds.get(field_id, ()))
        status = self._statuses[field_id].get(object_id, "counted" if tally.counted else "left out")
        record = ObjectRecord(field_id, object_id, status, measured_type)
        if result := self._results.get((field_id, object_id)):
            record.type, record.decided_by = result.label, "person" if result.by_person else "station"
            record.review = None if result.by_person else result.review
        if decision := tally.decisions.get(object_id):
            record.type, record.decided_by = decision.label, "person"
            record.changed_from = None if decision.was == decision.label else decision.was
        record.marks = {
            name: answers[object_id] for name, answers in tally.marks.items() if object_id in answers
        }
        if record.decided_by == "person" or record.marks:
            record.decision = object_decision(record)
        record.grounds = object_id in self._ground_sets[field_id]
        return record


class FieldObjects(NamedTuple):
    """A field's measured objects, one for each row of `measurements` and of `values`."""

    field: FieldRecord
    objects: list[ObjectRecord]
    measurements: Measurements
    columns: list[Column]  # those that mean something to a person
    values: np.ndarray  # (objects, columns)


def read_objects(store: Store, record: CaseRecord, field: FieldRecord) -> FieldObjects | None:
    """They are read a field at a time, since a case may have half a million. None until it is measured."""
    if field.state != "measured":
        return None
    with store.db.snapshot():
        now, measurements = store.fields.get(field.id), store.fields.measurements(field.id)
    if now is None or measurements is None or now.generation != field.generation:
        raise StationError("the case changed while it was being read: try again")
    describe = Describer(record.assessment, {field.id: field.tally})
    rows = zip(measurements.ids.tolist(), measurements.categories(TYPE), strict=True)
    objects = [describe(field.id, object_id, name) for object_id, name in rows]
    shown = [
        index for index, column in enumerate(measurements.columns) if column.shown and not column.categories
    ]
    columns = [measurements.columns[index] for index in shown]
    return FieldObjects(field, objects, measurements, columns, measurements.values[:, shown])
