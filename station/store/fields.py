"""Fields and their results. A field's state is the queue that the stages work from."""

from typing import Any, Literal, NamedTuple, TypeVar

import imagecodecs
import msgspec
import numpy as np

from station.imaging.outlines import Outlines
from station.imaging.overlap import Placement, Signature
from station.imaging.quality import Quality
from station.imaging.region import Region
from station.slides.pose import Lead
from station.store.blobs import from_blob, to_blob
from station.store.cases import Case, Cases
from station.store.column_sets import load_measurements, store_measurements
from station.store.database import Database
from station.workflows.assessment import Query
from station.workflows.protocol import Measurements, Objects

T = TypeVar("T")
THUMBNAIL_SIDE = 256
_PENDING = "state IN ('captured', 'segmented')"


class Provenance(msgspec.Struct, kw_only=True):
    """What is bound to a field when it is taken."""

    captured: float
    picture: str
    flat_field: str | None = None
    mpp: float | None = None
    width: int
    height: int
    source: str  # the camera's or the file's name
    objective: str | None = None
    stage_um: tuple[float, float] | None = None
    notes: list[str]
    quality: Quality
    overlaps: list[tuple[int, Placement]]  # the earlier fields that it shares tissue with
    leads: list[Lead] = []
    slide: int = 1
    stored_bytes: int = 0


class StoredField(Provenance, kw_only=True):
    id: int
    case_id: int
    number: int  # as people count the fields of the case
    state: Literal["captured", "segmented", "measured", "failed", "removed"]
    generation: int  # rises whenever the field starts again, so that late results are dropped
    region: Region | None = None
    added: list[Region] = []  # rectangles round objects that a person pointed out
    error: str | None = None
    version: str | None = None
    count: int | None = None

    @property
    def pending(self) -> bool:
        return self.state in ("captured", "segmented")


class Totals(NamedTuple):
    """Of the fields of a case."""

    fields: int
    id_sum: float  # with the count, it tells when they have changed
    gigabytes: float
    area_mm2: float  # overlaps included


class Drawing(msgspec.Struct):
    outlines: Outlines
    nuclei: Outlines | None = None  # where objects are whole cells


class Fields:
    def __init__(self, db: Database, cases: Cases) -> None:
        self._db = db
        self._cases = cases

    def add(self, case: Case, provenance: Provenance, signature: Signature, thumbnail: bytes) -> StoredField:
        columns = msgspec.structs.asdict(provenance)
        field_id = self._db.insert("fields", case_id=case.id, number=self.count(case) + 1, **columns)
        self._save(field_id, {"signature": to_blob(signature), "thumbnail": thumbnail})
        self._cases.update(case.id, query=Query(attributes=case.query.attributes))  # attention moves to it
        self._cases.revise(case.id)
        return self._db.rows(StoredField, "SELECT * FROM fields WHERE id = ?", field_id)[0]

    def get(self, field_id: int) -> StoredField | None:
        return self._db.row(StoredField, "SELECT * FROM fields WHERE id = ? AND state != 'removed'", field_id)

    def of(self, case: Case) -> list[StoredField]:
        sql = "SELECT * FROM fields WHERE case_id = ? AND state != 'removed' ORDER BY id"
        return self._db.rows(StoredField, sql, case.id)

    def removed(self, case: Case) -> list[StoredField]:
        sql = "SELECT * FROM fields WHERE case_id = ? AND state = 'removed' ORDER BY id"
        return self._db.rows(StoredField, sql, case.id)

    def in_another_case(self, picture: str, case: Case) -> bool:
        return bool(
            self._db.value("SELECT 1 FROM fields WHERE picture = ? AND case_id != ?", picture, case.id)
        )

    def update(self, field_id: int, **columns: Any) -> None:
        self._db.update("fields", field_id, **columns)

    def ids(self, case: Case) -> list[int]:
        return self._db.column(
            "SELECT id FROM fields WHERE case_id = ? AND state != 'removed' ORDER BY id", case.id
        )

    def count(self, case: Case) -> int:
        return self.totals(case).fields

    def totals(self, case: Case) -> Totals:
        sums = "count(*), total(id), total(stored_bytes) / 1e9, total(width * mpp * height * mpp) / 1e6"
        return Totals(
            *self._db.tuples(f"SELECT {sums} FROM fields WHERE case_id = ? AND state != 'removed'", case.id)[
                0
            ]
        )

    def pictures(self, case: Case) -> list[str]:
        """Those of undone captures too."""
        return self._db.column("SELECT picture FROM fields WHERE case_id = ?", case.id)

    def count_pending(self) -> int:
        return self._db.value(f"SELECT count(*) FROM fields WHERE {_PENDING}")

    def next_in(self, state: str) -> StoredField | None:
        sql = f"SELECT * FROM fields WHERE {_PENDING} AND state = ? ORDER BY id LIMIT 1"
        return self._db.row(StoredField, sql, state)

    def save_objects(self, field: StoredField, objects: Objects, drawing: Drawing, version: str) -> bool:
        blobs = {"objects": to_blob(objects), "drawing": to_blob(drawing)}
        with self._db.transaction():
            if moved := self._advance(field, state="segmented", version=version):
                self._save(field.id, blobs)
        return moved

    def save_measurements(self, field: StoredField, measurements: Measurements) -> bool:
        with self._db.transaction():
            columns, blob = store_measurements(self._db, measurements)
            if moved := self._advance(
                field, state="measured", count=len(measurements.ids), column_set=columns
            ):
                self._save(field.id, {"measurements": blob})
                self._db.run("DELETE FROM results WHERE field_id = ? AND kind = 'objects'", field.id)
                self._cases.revise(field.case_id)
        return moved

    def fail(self, field: StoredField, error: str) -> None:
        with self._db.transaction():
            if self._advance(field, state="failed", error=error):
                self._cases.revise(field.case_id)

    def remove(self, field: StoredField) -> None:
        """The row and its picture stay until the case is signed, so that it can be brought back."""
        self._advance(field, state="removed")
        self._renumber(field.case_id)
        self._cases.revise(field.case_id)

    def bring_back(self, field: StoredField) -> None:
        self.start_again(field)
        self._renumber(field.case_id)

    def drop_removed(self, case: Case) -> None:
        self._db.run("DELETE FROM fields WHERE case_id = ? AND state = 'removed'", case.id)

    def _renumber(self, case_id: int) -> None:
        sql = "SELECT id, number FROM fields WHERE case_id = ? AND state != 'removed' ORDER BY id"
        for number, (field_id, was) in enumerate(self._db.tuples(sql, case_id), 1):
            if number != was:
                self.update(field_id, number=number)

    def start_again(self, field: StoredField, **changes: Any) -> None:
        fresh = {"state": "captured", "error": None, "count": None}
        if self._advance(field, generation=field.generation + 1, **fresh, **changes):
            self._db.run(
                "DELETE FROM results WHERE field_id = ? AND kind NOT IN ('signature', 'thumbnail')", field.id
            )
            self._cases.revise(field.case_id)

    def adopt_version(self, workflow: str, version: str) -> None:
        """After an upgrade or a change of method, the fields of open cases are measured again."""
        if self._db.get(f"{workflow} version") == version:
            return
        with self._db.transaction():
            sql = (
                "SELECT fields.* FROM cases JOIN fields ON case_id = cases.id WHERE cases.state = 'open' "
                "AND workflow = ? AND version != ? AND fields.state != 'removed'"
            )
            for field in self._db.rows(StoredField, sql, workflow, version):
                self.start_again(field)
            self._db.set(f"{workflow} version", version)

    def signature(self, field_id: int) -> Signature | None:
        return self._result(field_id, "signature", Signature)

    def thumbnail(self, field_id: int) -> np.ndarray | None:
        """RGB. The fields of format 1 have none."""
        jpeg = self._db.value("SELECT body FROM results WHERE field_id = ? AND kind = 'thumbnail'", field_id)
        return imagecodecs.jpeg8_decode(jpeg) if jpeg else None

    def objects(self, field_id: int, kind: type[Objects]) -> Objects | None:
        return self._result(field_id, "objects", kind)

    def drawing(self, field_id: int) -> Drawing | None:
        return self._result(field_id, "drawing", Drawing)

    def measurements(self, field_id: int) -> Measurements | None:
        sql = "SELECT column_set, body FROM results JOIN fields ON field_id = id WHERE id = ? AND kind = ?"
        rows = self._db.tuples(sql, field_id, "measurements")
        return load_measurements(self._db, *rows[0]) if rows else None

    def _advance(self, field: StoredField, **columns: Any) -> bool:
        """Changes the field unless it has moved on since it was read."""
        changes = ", ".join(f"{name} = ?" for name in columns)
        sql = f"UPDATE fields SET {changes} WHERE id = ? AND state = ? AND generation = ?"
        return bool(self._db.run(sql, *columns.values(), field.id, field.state, field.generation))

    def _save(self, field_id: int, blobs: dict[str, bytes]) -> None:
        for kind, body in blobs.items():
            self._db.insert("results", replace=True, field_id=field_id, kind=kind, body=body)

    def _result(self, field_id: int, kind: str, struct: type[T]) -> T | None:
        blob = self._db.value("SELECT body FROM results WHERE field_id = ? AND kind = ?", field_id, kind)
        return from_blob(blob, struct) if blob else None
