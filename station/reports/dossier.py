"""What every export of a case is made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from station.casework.view import CaseView
from station.errors import StationError
from station.reports.anonymous import anonymised
from station.store.fields import Drawing, StoredField
from station.store.store import Store
from station.workflows.assessment import Assessment
from station.workflows.protocol import Measurements, Workflow
from station.workflows.registry import build_workflow, declaration_of

Status = Literal["counted", "excluded", "counted before", "left out"]


def workflow_behind(store: Store, name: str, measurements: Measurements) -> Workflow:
    """The one whose features name these columns. Every version of a method has the same columns."""
    candidates = (build_workflow(name, store.settings, method) for method in declaration_of(name).methods)
    return next(each for each in candidates if len(each.columns) == measurements.values.shape[1])


def shown_values(workflow: Workflow, measurements: Measurements) -> tuple[list[str], np.ndarray]:
    """The columns that mean something to a person, named with their units."""
    columns = [column for column, feature in enumerate(workflow.columns) if feature.shown]
    keys = [workflow.columns[column].key(measurements.mpp) for column in columns]
    return keys, measurements.values[:, columns]


@dataclass(frozen=True)
class Measured:
    """A field's measured objects."""

    field: StoredField
    measurements: Measurements
    statuses: list[Status]  # of each row
    labels: list[str | None]  # of each row, where objects have classes of their own
    keys: list[str]
    values: np.ndarray  # (rows, keys)


class Dossier:
    """Use it inside one snapshot of the store."""

    def __init__(self, store: Store, view: CaseView, anonymise: bool, field_number: int | None) -> None:
        self.store, self.anonymous = store, anonymise
        if view.updating and view.verdict:
            pending = msgspec.structs.replace(
                view.assessment, label=None, scores={}, reason="the case is still being assessed"
            )
            view = msgspec.structs.replace(
                view, verdict=msgspec.structs.replace(view.verdict, assessment=pending)
            )
        self.view = anonymised(view, store.classes(view.case.workflow)) if anonymise else view
        self.fields = [field for field in self.view.fields if field_number in (None, field.number)]
        if field_number is not None and not self.fields:
            raise StationError(f"the case has no field {field_number}")
        self.noun = declaration_of(view.case.workflow).noun
        self._workflows: dict[str | None, Workflow] = {}  # by version
        self._labels = {(each.field, each.object): each.label for each in self.assessment.objects}

    @property
    def assessment(self) -> Assessment:
        return self.view.assessment

    def measured(self, field: StoredField) -> Measured | None:
        if field.state != "measured":
            return None
        now, measurements = self.store.fields.get(field.id), self.store.fields.measurements(field.id)
        if now is None or measurements is None or now.generation != field.generation:
            raise StationError("the case changed while it was being exported: try again")
        ids, tally = measurements.ids.tolist(), self.view.tally(field)
        special: dict[int, Status] = dict.fromkeys(tally.repeated, "counted before")
        special |= dict.fromkeys(tally.excluded, "excluded")
        statuses = [special.get(each, "counted" if tally.counted else "left out") for each in ids]
        labels = [self._labels.get((field.id, each)) for each in ids]
        if field.version not in self._workflows:
            self._workflows[field.version] = workflow_behind(
                self.store, self.view.case.workflow, measurements
            )
        keys, values = shown_values(self._workflows[field.version], measurements)
        return Measured(field, measurements, statuses, labels, keys, values)

    def each_measured(self) -> Iterator[Measured]:
        return filter(None, map(self.measured, self.fields))

    def drawing(self, measured: Measured) -> Drawing:
        drawing = self.store.fields.drawing(measured.field.id)
        assert drawing is not None  # it is stored before the measurements
        return drawing
