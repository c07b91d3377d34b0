"""Measuring what the library lacks, fitting a model and validating it."""

from collections.abc import Iterator

from station.errors import StationError
from station.library.labels import adopt_scheme
from station.library.overlaps import LibraryOverlaps
from station.library.picture_job import Job, Measured, Recipe, fault_of, measure_all
from station.store.models import ModelRecord
from station.store.references import ReferencePicture
from station.store.store import Store
from station.support.batch import Progress, Workers
from station.workflows.learning.validation import validate
from station.workflows.learning.validation_result import Validation
from station.workflows.protocol import Reference, Workflow

CLEARLY_WORSE = 0.1  # in balanced accuracy


def measure_library(store: Store, workflow: Workflow, workers: Workers, progress: Progress) -> int:
    """Measures the pictures that this version has not; how many there were."""
    missing = store.references.unmeasured(workflow.name, workflow.version)
    recipe, overlaps = Recipe.of(workflow, store.settings), LibraryOverlaps(store, workflow.version)

    def jobs() -> Iterator[tuple[ReferencePicture, Job | str]]:
        for stored in missing:
            try:
                data = store.pictures.read(stored.picture)
                flat = store.pictures.read(stored.flat_field) if stored.flat_field else None
            except StationError as error:
                yield stored, str(error)
                continue
            chosen = stored.selection
            yield (
                stored,
                Job(recipe=recipe, name="it", data=data, mpp=stored.mpp, selection=chosen, flat_field=flat),
            )

    for done, (stored, measured) in enumerate(measure_all(jobs(), len(missing), workers), 1):
        if not isinstance(measured, Measured):
            raise StationError(f"reference {stored.reference_id}: {measured}; restore or remove it")
        if stored.selection.subject:  # a person has already judged what came from the station's own cases
            measured.measurements.problem = fault_of(measured, workflow.name)
        counted = overlaps.less_repeats(stored, measured.measurements, measured.signature)
        store.references.save_measurements(stored.id, workflow.version, counted)
        progress("measuring", done, len(missing))
    return len(missing)


def train(
    store: Store, workflow: Workflow, workers: Workers, progress: Progress
) -> tuple[ModelRecord, Validation | str]:
    """With the model comes its validation, or why there can be none. A clearly worse one is held back."""
    revision, references = _references(store, workflow, workers, progress)
    progress("fitting", 0, 1)
    model = workflow.fit(references)
    progress("fitting", 1, 1)
    validation: Validation | str
    try:
        validation = validate(workflow, references, lambda *folds: progress("validating", *folds), model)
    except StationError as error:
        validation = str(error)
    with store.db.transaction():
        patients = {case.id: case.patient for case in store.references.cases(workflow.name)}
        if any(patients.get(reference.id) != reference.patient for reference in references):
            raise StationError("a reference was removed or corrected during training: train again")
        record = store.models.add(workflow, model, revision, len(references))
        if isinstance(validation, Validation):
            store.models.save_validation(record, validation)
        record = store.models.get(record.id)
        if reason := _why_held(record, store.models.active(workflow.name, workflow.method)):
            store.models.hold(record, reason)
        else:
            store.models.activate(record)
        return store.models.get(record.id), validation


def outcome_text(record: ModelRecord) -> str:
    if not record.held:
        return f"Model {record.id} is trained and in use"
    remedy = f"To use it, run `station library restore {record.id}`"
    return f"Model {record.id} is not in use: {record.held}. {remedy}"


def _why_held(new: ModelRecord, old: ModelRecord | None) -> str | None:
    if old is None or old.version != new.version or old.balanced_accuracy is None:
        return None
    if new.balanced_accuracy is None:
        return "it cannot be validated, and the model in use was"
    drop = old.balanced_accuracy - new.balanced_accuracy
    if drop > CLEARLY_WORSE or (old.beats_chance and not new.beats_chance and drop > 0):
        return f"it validates at {new.balanced_accuracy:.2f}, the one in use at {old.balanced_accuracy:.2f}"
    return None


def evaluate(store: Store, workflow: Workflow, workers: Workers, progress: Progress) -> Validation:
    """Of the library as it is now. No model is changed."""
    _, references = _references(store, workflow, workers, progress)
    return validate(
        workflow, references, lambda *folds: progress("validating", *folds), workflow.fit(references)
    )


def _references(
    store: Store, workflow: Workflow, workers: Workers, progress: Progress
) -> tuple[int, list[Reference]]:
    if not store.references.classes(workflow.name):
        raise StationError(f"the {workflow.name} library is empty: add cases with `station library import`")
    adopt_scheme(store, workflow.name)
    revision = store.references.revision(workflow.name)
    measure_library(store, workflow, workers, progress)
    return revision, store.references.usable(workflow)
