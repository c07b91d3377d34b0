"""A stored case's verdict."""

from station.casework.specimen import gather
from station.library.assessor import Assessor
from station.library.labels import patient_key
from station.store.cases import Case, Verdict
from station.store.fields import StoredField
from station.store.store import Store
from station.workflows.assessment import Assessment
from station.workflows.protocol import TYPE, Field, Measurements, Specimen
from station.workflows.registry import build_workflow


class Grader:
    """Keeps the models, and the last case's measurements, in memory."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._assessors: dict[str, Assessor] = {}
        self._measurements: dict[tuple[int, int], Measurements | None] = {}

    def assessor(self, workflow: str) -> Assessor:
        if workflow not in self._assessors:
            self._assessors[workflow] = Assessor(self._store, build_workflow(workflow, self._store.settings))
        return self._assessors[workflow]

    def verdict(self, case: Case) -> Verdict:
        assessor, earlier = self.assessor(case.workflow), self._measurements
        workflow, self._measurements = assessor.workflow, {}

        def load(field: StoredField) -> Measurements | None:
            if field.state != "measured" or field.version != workflow.version:
                return None
            key = field.id, field.generation
            self._measurements[key] = earlier.get(key) or self._store.fields.measurements(field.id)
            return self._measurements[key]

        with self._store.db.snapshot():
            fields, tallies = gather(self._store.fields.of(case), self._store.steps.edits(case.id), load)
        specimen = Specimen(
            fields, patient_key(case.patient, f"case {case.id}"), case.query, inputs=case.inputs
        )
        assessment, record = assessor.assess(specimen)
        _name_exhibits(assessment, fields)
        for result in assessment.fields:
            if result.left_out:
                tallies[result.field].counted, tallies[result.field].left_out = 0, result.left_out
        if tallies and not fields:
            reasons = dict.fromkeys(tally.left_out for tally in tallies.values() if tally.left_out)
            assessment.reason = f"every field is left out: {'; '.join(reasons)}"
        if self._store.references.simulated and fields and not case.simulated:
            assessment.label, assessment.reason = None, "the library is simulated and this case is not"
        return Verdict(assessment, workflow.method, workflow.version, record.id if record else None, tallies)


def _name_exhibits(assessment: Assessment, fields: list[Field]) -> None:
    by_id = {field.id: field.measurements for field in fields}
    for exhibit in (each for gallery in assessment.galleries for each in gallery.exhibits):
        found = by_id[exhibit.field]
        exhibit.type = next(iter(found.only(found.ids == exhibit.object).categories(TYPE)), None)
