"""Trained models: versioned, with one active for each workflow and method."""

import time
from typing import TypeVar

import msgspec

from station.errors import StationError
from station.store.blobs import from_blob, to_blob
from station.store.cases import Cases
from station.store.database import Database
from station.workflows.learning.validation_result import Validation
from station.workflows.protocol import Model, Workflow

T = TypeVar("T")
MODELS_KEPT = 50  # of each workflow and method; a model can be as large as its library


class ModelRecord(msgspec.Struct):
    id: int
    workflow: str
    method: str
    version: str  # of the measurements that it understands
    trained: float
    library_revision: int
    cases: int
    labels_objects: bool
    active: bool
    notes: list[str]
    balanced_accuracy: float | None = None  # None until it is validated
    beats_chance: bool | None = None
    held: str | None = None  # why it waits for a person before it is used


class Models:
    def __init__(self, db: Database, cases: Cases) -> None:
        self._db = db
        self._cases = cases

    def all(self, workflow: str) -> list[ModelRecord]:
        return self._db.rows(ModelRecord, "SELECT * FROM models WHERE workflow = ? ORDER BY id", workflow)

    def get(self, model_id: int) -> ModelRecord:
        if record := self._db.row(ModelRecord, "SELECT * FROM models WHERE id = ?", model_id):
            return record
        raise StationError(f"there is no model {model_id}")

    def active(self, workflow: str, method: str) -> ModelRecord | None:
        sql = "SELECT * FROM models WHERE workflow = ? AND method = ? AND active"
        return self._db.row(ModelRecord, sql, workflow, method)

    def add(self, workflow: Workflow, model: Model, library_revision: int, cases: int) -> ModelRecord:
        body = to_blob(model)
        with self._db.transaction():
            model_id = self._db.insert(
                "models",
                workflow=workflow.name,
                method=workflow.method,
                version=workflow.version,
                trained=time.time(),
                library_revision=library_revision,
                cases=cases,
                labels_objects=model.labels_objects,
                active=False,
                notes=model.notes,
            )
            self._db.insert("model_parts", model_id=model_id, kind="model", body=body)
            self._db.run(
                "DELETE FROM models WHERE id IN (SELECT id FROM models WHERE workflow = ? AND method = ? "
                "AND NOT active ORDER BY id DESC LIMIT -1 OFFSET ?)",
                workflow.name,
                workflow.method,
                MODELS_KEPT - 1,
            )
            return self.get(model_id)

    def activate(self, record: ModelRecord) -> None:
        with self._db.transaction():
            sql = "UPDATE models SET active = (id = ?) WHERE workflow = ? AND method = ?"
            self._db.run(sql, record.id, record.workflow, record.method)
            self._db.update("models", record.id, held=None)
            self._cases.revise_open(record.workflow)

    def hold(self, record: ModelRecord, reason: str) -> None:
        self._db.update("models", record.id, held=reason)

    def waiting(self, workflow: str, method: str) -> ModelRecord | None:
        """The newest model, if it is held back for a person to decide on."""
        sql = "SELECT * FROM models WHERE workflow = ? AND method = ? ORDER BY id DESC LIMIT 1"
        newest = self._db.row(ModelRecord, sql, workflow, method)
        return newest if newest and newest.held else None

    def forget_since(self, workflow: str, moment: float) -> None:
        """Deletes the models trained since then. The newest that is left serves until the next is trained."""
        self._db.run("DELETE FROM models WHERE workflow = ? AND trained >= ?", workflow, moment)
        for method, newest in {
            record.method: record for record in self.all(workflow) if not record.held
        }.items():
            if not self.active(workflow, method):
                self.activate(newest)
        self._cases.revise_open(workflow)
        self.ask_for_training(workflow)

    def save_validation(self, record: ModelRecord, validation: Validation) -> None:
        with self._db.transaction():
            self.get(record.id)  # it may have gone with a deleted case
            self._db.insert(
                "model_parts", replace=True, model_id=record.id, kind="validation", body=to_blob(validation)
            )
            self._db.update(
                "models",
                record.id,
                balanced_accuracy=validation.balanced_accuracy,
                beats_chance=validation.beats_chance,
            )
            if self.get(record.id).active:
                self._cases.revise_open(record.workflow)

    def load(self, record: ModelRecord, workflow: Workflow) -> Model | None:
        return self._part(record, "model", workflow.model_type)

    def validation(self, record: ModelRecord) -> Validation | None:
        return self._part(record, "validation", Validation)

    def _part(self, record: ModelRecord, kind: str, struct: type[T]) -> T | None:
        blob = self._db.value("SELECT body FROM model_parts WHERE model_id = ? AND kind = ?", record.id, kind)
        return from_blob(blob, struct) if blob else None

    def ask_for_training(self, workflow: str) -> None:
        """The daemon trains when it next can."""
        self._db.set(f"{workflow} training asked", self.training_asked(workflow) + 1)

    def adopt_version(self, workflow: Workflow) -> None:
        """After an upgrade, a model that cannot read this version's measurements is trained again."""
        record = self.active(workflow.name, workflow.method)
        if record and record.version != workflow.version and not self.training_due(workflow.name):
            self.ask_for_training(workflow.name)

    def training_asked(self, workflow: str) -> int:
        return self._db.get(f"{workflow} training asked", 0)

    def training_due(self, workflow: str) -> bool:
        return self.training_asked(workflow) > self._db.get(f"{workflow} training done", 0)

    def training_ended(self, workflow: str, asked: int, error: str | None) -> None:
        with self._db.transaction():
            self._db.set(f"{workflow} training done", asked)
            self._db.set(f"{workflow} training error", error)

    def training_error(self, workflow: str) -> str | None:
        return self._db.get(f"{workflow} training error")
