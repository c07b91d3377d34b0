"""Assessing a specimen against the library, with what must be said about the model."""

from station.store.models import ModelRecord
from station.store.store import Store
from station.workflows.assessment import Assessment
from station.workflows.protocol import Model, Specimen, Workflow


class Assessor:
    def __init__(self, store: Store, workflow: Workflow) -> None:
        self._store = store
        self.workflow = workflow
        self._model_id: int | None = None
        self._model: Model | None = None

    def assess(self, specimen: Specimen) -> tuple[Assessment, ModelRecord | None]:
        """The assessment and the model behind it."""
        record = self._store.models.active(self.workflow.name, self.workflow.method)
        if record is None:
            untrained = self._store.references.classes(self.workflow.name)
            reason = "the library has no model yet: run `station library train`" if untrained else None
            return self._undecided(specimen, reason), None
        if record.version != self.workflow.version:
            reason = "the library is of another version until it is trained again (`station library train`)"
            return self._undecided(specimen, reason), None
        if self._model_id != record.id:
            self._model_id, self._model = record.id, self._store.models.load(record, self.workflow)
        assessment = self.workflow.assess(specimen, self._model)
        assessment.warnings = [*self._warnings(record), *assessment.warnings]
        return assessment, record

    def _undecided(self, specimen: Specimen, reason: str | None) -> Assessment:
        assessment = self.workflow.assess(specimen, None)
        assessment.reason = reason or assessment.reason
        return assessment

    def _warnings(self, record: ModelRecord) -> list[str]:
        warnings = []
        if record.balanced_accuracy is None:
            warnings.append("this model has not been validated")
        elif not record.beats_chance:
            warnings.append("validation has not shown this model to be better than chance")
        if record.library_revision != self._store.references.revision(record.workflow):
            warnings.append("the library has changed since this model was trained")
        return warnings
