"""Assessing a specimen against the library. A model that has not been shown to beat chance has no say."""

import msgspec

from station.store.models import ModelRecord
from station.store.store import Store
from station.workflows.assessment import Assessment
from station.workflows.learning.chance import shortfall
from station.workflows.protocol import Model, Specimen, Workflow

NOT_VALIDATED = (
    "The model has not been validated, so it gives no suggestion: that follows training, and needs at least "
    "five patients in each of two classes"
)


class Assessor:
    def __init__(self, store: Store, workflow: Workflow) -> None:
        self._store = store
        self.workflow = workflow
        self._record: ModelRecord | None = None
        self._model: Model | None = None
        self._objection: str | None = None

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
        if self._record != record:
            self._load(record)
        assessment = self.workflow.assess(specimen, self._model)
        if self._objection:
            assessment = _with_comparisons(self._undecided(specimen, self._objection), assessment)
        if record.library_revision != self._store.references.revision(record.workflow):
            assessment.warnings.insert(0, "the library has changed since this model was trained")
        return assessment, record

    def _load(self, record: ModelRecord) -> None:
        self._model, self._objection = self._store.models.load(record, self.workflow), None
        if not record.beats_chance:
            validation = self._store.models.validation(record)
            self._objection = shortfall(validation) if validation else NOT_VALIDATED
        self._record = record

    def _undecided(self, specimen: Specimen, reason: str | None) -> Assessment:
        assessment = self.workflow.assess(specimen, None)
        assessment.reason = reason or assessment.reason
        return assessment


def _with_comparisons(plain: Assessment, modelled: Assessment) -> Assessment:
    """What needs no model, with the similar cases. The scores are kept for programs alone."""
    return msgspec.structs.replace(
        plain,
        scores=modelled.scores,
        score_kind=modelled.score_kind,
        scores_shown=False,
        neighbours=[msgspec.structs.replace(each, votes=False) for each in modelled.neighbours],
        queried=modelled.queried,
        ranges=modelled.ranges,
    )
