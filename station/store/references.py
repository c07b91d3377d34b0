"""The library's confirmed cases, their pictures and their measurements by version."""

from itertools import groupby

import msgspec

from station.errors import StationError
from station.store.column_sets import load_measurements, store_measurements
from station.store.database import Database
from station.workflows.protocol import Field, Measurements, Reference, Workflow
from station.workflows.selection import Selection


class ReferenceCase(msgspec.Struct, kw_only=True):
    key: str  # what makes a repeated import the same case
    name: str
    label: str
    patient: str
    case_id: int | None = None  # the station's own case that it came from
    id: int = 0
    pictures: int = 0


class ReferencePicture(msgspec.Struct, kw_only=True):
    picture: str
    selection: Selection
    flat_field: str | None = None
    mpp: float | None = None
    id: int = 0
    reference_id: int = 0


_CASES = (
    "SELECT *, (SELECT count(*) FROM reference_fields WHERE reference_id = reference_cases.id) AS pictures "
    "FROM reference_cases"
)
_PICTURES = "reference_cases JOIN reference_fields ON reference_id = reference_cases.id"


class References:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def simulated(self) -> bool:
        """Whether this is a demonstration's library, the only kind that simulated cases may enter."""
        return self._db.get("simulated library", False)

    def mark_simulated(self) -> None:
        self._db.set("simulated library", True)

    def revision(self, workflow: str) -> int:
        return self._db.get(f"{workflow} library revision", 0)

    def revise(self, workflow: str) -> None:
        self._db.set(f"{workflow} library revision", self.revision(workflow) + 1)

    def scheme(self, workflow: str) -> str:
        return self._db.get(f"{workflow} scheme", "")

    def name_scheme(self, workflow: str, scheme: str) -> None:
        self._db.set(f"{workflow} scheme", scheme)

    def classes(self, workflow: str) -> dict[str, int]:
        """Each class with its number of cases."""
        sql = "SELECT label, count(*) FROM reference_cases WHERE workflow = ? GROUP BY label ORDER BY label"
        return dict(self._db.tuples(sql, workflow))

    def classes_by_age(self, workflow: str) -> list[str]:
        """In the order in which they joined, which no training changes."""
        sql = "SELECT label FROM reference_cases WHERE workflow = ? GROUP BY label ORDER BY min(id)"
        return self._db.column(sql, workflow)

    def cases(self, workflow: str) -> list[ReferenceCase]:
        return self._db.rows(ReferenceCase, f"{_CASES} WHERE workflow = ? ORDER BY id", workflow)

    def ids(self, workflow: str) -> set[int]:
        return set(self._db.column("SELECT id FROM reference_cases WHERE workflow = ?", workflow))

    def get(self, workflow: str, reference_id: int) -> ReferenceCase:
        if case := self._db.row(
            ReferenceCase, f"{_CASES} WHERE workflow = ? AND id = ?", workflow, reference_id
        ):
            return case
        raise StationError(f"the {workflow} library has no reference {reference_id}")

    def with_key(self, workflow: str, key: str) -> ReferenceCase | None:
        return self._db.row(ReferenceCase, f"{_CASES} WHERE workflow = ? AND key = ?", workflow, key)

    def from_case(self, case_id: int) -> list[ReferenceCase]:
        return self._db.rows(ReferenceCase, f"{_CASES} WHERE case_id = ?", case_id)

    def add(self, workflow: str, case: ReferenceCase) -> int:
        columns = {name: getattr(case, name) for name in ("key", "name", "label", "patient", "case_id")}
        return self._db.insert("reference_cases", workflow=workflow, **columns)

    def relabel(self, workflow: str, reference_id: int, label: str) -> None:
        self._db.update("reference_cases", reference_id, label=label)
        self.revise(workflow)

    def change_patient(self, workflow: str, reference_id: int, patient: str) -> None:
        self._db.update("reference_cases", reference_id, patient=patient)
        self.revise(workflow)

    def remove(self, workflow: str, reference_id: int) -> None:
        self._db.run("DELETE FROM reference_cases WHERE id = ?", reference_id)
        self.revise(workflow)

    def add_picture(self, workflow: str, reference_id: int, picture: ReferencePicture) -> int:
        self.revise(workflow)
        columns = {name: getattr(picture, name) for name in ("picture", "flat_field", "mpp", "selection")}
        return self._db.insert("reference_fields", reference_id=reference_id, **columns)

    def rescale_picture(self, workflow: str, field_id: int, mpp: float | None) -> None:
        """It keeps its place among the pictures of its case, which decides where an overlap counts."""
        self._db.update("reference_fields", field_id, mpp=mpp)
        self._db.run("DELETE FROM reference_measurements WHERE field_id = ?", field_id)
        self.revise(workflow)

    def picture(self, field_id: int) -> ReferencePicture | None:
        return self._db.row(ReferencePicture, "SELECT * FROM reference_fields WHERE id = ?", field_id)

    def pictures(self, reference_id: int) -> list[ReferencePicture]:
        sql = "SELECT * FROM reference_fields WHERE reference_id = ? ORDER BY id"
        return self._db.rows(ReferencePicture, sql, reference_id)

    def holding(self, workflow: str, picture: str) -> ReferencePicture | None:
        return next(iter(self.holding_all(workflow, picture)), None)

    def holding_all(self, workflow: str, picture: str) -> list[ReferencePicture]:
        """Several, where cells of one field were confirmed one by one."""
        sql = f"SELECT reference_fields.* FROM {_PICTURES} WHERE picture = ? AND +workflow = ?"
        return self._db.rows(ReferencePicture, sql, picture, workflow)

    def unmeasured(self, workflow: str, version: str) -> list[ReferencePicture]:
        sql = (
            f"SELECT reference_fields.* FROM {_PICTURES} WHERE workflow = ? AND NOT EXISTS "
            "(SELECT 1 FROM reference_measurements WHERE field_id = reference_fields.id AND version = ?) "
            "ORDER BY reference_id, reference_fields.id"
        )
        return self._db.rows(ReferencePicture, sql, workflow, version)

    def save_measurements(self, field_id: int, version: str, measurements: Measurements) -> None:
        columns, blob = store_measurements(self._db, measurements)
        sql = "REPLACE INTO reference_measurements SELECT id, ?, ?, ? FROM reference_fields WHERE id = ?"
        self._db.run(sql, version, blob, columns, field_id)

    def measurements(self, field_id: int, version: str) -> Measurements | None:
        sql = "SELECT column_set, body FROM reference_measurements WHERE field_id = ? AND version = ?"
        rows = self._db.tuples(sql, field_id, version)
        return load_measurements(self._db, *rows[0]) if rows else None

    def usable(self, workflow: Workflow) -> list[Reference]:
        """The cases with a sound picture, condensed, in an order that no import can change."""
        sql = (
            f"SELECT reference_id, label, patient, reference_fields.id FROM {_PICTURES} "
            "WHERE workflow = ? ORDER BY patient, key, picture"
        )
        references = []
        with self._db.snapshot():
            rows, size = self._db.tuples(sql, workflow.name), len(self.ids(workflow.name))
            for (reference_id, label, patient), pictures in groupby(rows, lambda row: row[:3]):
                measured = ((each[3], self.measurements(each[3], workflow.version)) for each in pictures)
                fields = [Field(field_id, found) for field_id, found in measured if found and found.sound]
                if fields:
                    references.append(
                        workflow.condense(Reference(reference_id, label, patient, fields), size)
                    )
        return references
