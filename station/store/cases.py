"""Cases, their edits, assessments and signings."""

import time
from typing import Any, Literal

import msgspec

from station.errors import StationError
from station.store.database import Database
from station.support.packing import pack, unpack
from station.support.text import tidy
from station.workflows.assessment import Assessment, Query
from station.workflows.selection import Point


class Case(msgspec.Struct):
    id: int
    name: str
    workflow: str
    created: float
    state: Literal["open", "signed"]
    simulated: bool
    revision: int  # rises with everything that can change the suggestion
    assessed: int  # the revision that the stored assessment is of
    patient: str | None = None
    note: str | None = None
    query: Query = Query()
    suggestion: str | None = None
    draft: str | None = None  # a diagnosis stated and not yet signed
    diagnosis: str | None = None

    @property
    def stale(self) -> bool:
        return self.assessed < self.revision


class Edit(msgspec.Struct):
    """What a person drew or rejected. An object is named by its place, which outlasts its number."""

    id: int
    field_id: int
    newest_field_id: int  # when the edit was made, so that undo knows which came last
    kind: Literal["exclude", "include", "region", "reclassify"]
    point: Point | None = None  # None for the whole field
    value: str | None = None


class Tally(msgspec.Struct):
    """What became of a field's objects."""

    counted: int = 0
    left_out: str | None = None  # why the whole field does not count
    excluded: list[int] = []  # by a person
    repeated: list[int] = []  # counted in another field


class Verdict(msgspec.Struct):
    """An assessment with what it was made from."""

    assessment: Assessment
    method: str
    version: str
    model: int | None = None
    tallies: dict[int, Tally] = {}  # by field id


class Signing(msgspec.Struct):
    at: float
    user: str
    diagnosis: str
    reason: str | None = None  # of an amendment


class Cases:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, name: str, workflow: str, patient: str | None) -> Case:
        return self.by_id(
            self._db.insert("cases", name=name, workflow=workflow, patient=patient, created=time.time())
        )

    def find(self, name: str) -> Case | None:
        return self._db.row(Case, "SELECT * FROM cases WHERE name = ?", tidy(name))

    def named(self, name: str) -> Case:
        if case := self.find(name):
            return case
        raise StationError(f"there is no case {name}")

    def by_id(self, case_id: int) -> Case:
        if case := self._db.row(Case, "SELECT * FROM cases WHERE id = ?", case_id):
            return case
        raise StationError("the case was deleted")

    def current(self) -> Case | None:
        return self._db.row(Case, "SELECT * FROM cases WHERE id = ?", self._db.get("current case"))

    def current_since(self) -> float:
        return self._db.get("current since", 0.0)

    def make_current(self, case: Case) -> None:
        self._db.set("current case", case.id)
        self._db.set("current since", time.time())

    def update(self, case_id: int, **columns: Any) -> None:
        self._db.update("cases", case_id, **columns)

    def revise(self, case_id: int) -> None:
        self._db.run("UPDATE cases SET revision = revision + 1 WHERE id = ? AND state = 'open'", case_id)

    def revise_open(self, workflow: str) -> None:
        self._db.run(
            "UPDATE cases SET revision = revision + 1 WHERE state = 'open' AND workflow = ?", workflow
        )

    def delete(self, case: Case) -> None:
        self._db.run("DELETE FROM cases WHERE id = ?", case.id)

    def search(
        self,
        text: str = "",
        state: str | None = None,
        workflow: str | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> list[Case]:
        """Newest first; `before` is the last id of the previous page.

        Three characters or more match anywhere in the id, patient, diagnosis or note; fewer, an id's start.
        """
        tables, order, tests = "cases", "cases.id", {}
        if len(text := tidy(text).replace("\0", "")) >= 3:
            tables, order = "cases_text CROSS JOIN cases ON cases.id = cases_text.rowid", "cases_text.rowid"
            tests["cases_text MATCH ?"] = '"' + text.replace('"', '""') + '"'
        elif text:
            tests |= {"name >= ?": text, "name < ?": text + "\U0010ffff"}
        # The plus keeps SQLite walking the ids backwards, where it can stop at the limit.
        filters = {"+state = ?": state, "+workflow = ?": workflow, f"{order} < ?": before}
        wanted = tests | {test: value for test, value in filters.items() if value is not None}
        sql = f"SELECT cases.* FROM {tables} WHERE {' AND '.join(wanted) or 1} ORDER BY {order} DESC LIMIT ?"
        return self._db.rows(Case, sql, *wanted.values(), limit)

    def next_stale(self) -> Case | None:
        """A case that has changed and has no field in flight; the current one first."""
        sql = (
            "SELECT * FROM cases WHERE assessed < revision AND id NOT IN "
            "(SELECT case_id FROM fields WHERE state IN ('captured', 'segmented'))"
        )
        current = self._db.row(Case, f"{sql} AND id = ?", self._db.get("current case"))
        return current or self._db.row(Case, f"{sql} ORDER BY id DESC LIMIT 1")

    def count_stale(self) -> int:
        return self._db.value("SELECT count(*) FROM cases WHERE assessed < revision")

    def save_verdict(self, case: Case, verdict: Verdict) -> bool:
        """False if the case has changed since `case` was read."""
        with self._db.transaction():
            sql = "UPDATE cases SET assessed = revision, suggestion = ? WHERE id = ? AND revision = ?"
            if not self._db.run(sql, verdict.assessment.label, case.id, case.revision):
                return False
            self._db.insert("assessments", replace=True, case_id=case.id, body=pack(verdict))
        return True

    def verdict(self, case: Case) -> Verdict | None:
        body = self._db.value("SELECT body FROM assessments WHERE case_id = ?", case.id)
        return unpack(body, Verdict) if body else None

    def edits(self, case: Case) -> list[Edit]:
        return self._db.rows(Edit, "SELECT * FROM edits WHERE case_id = ? ORDER BY id", case.id)

    def add_edit(self, case: Case, field_id: int, kind: str, point: Point | None, value: str | None) -> None:
        newest = self._db.value(
            "SELECT max(id) FROM fields WHERE case_id = ? AND state != 'removed'", case.id
        )
        self._db.insert(
            "edits",
            case_id=case.id,
            field_id=field_id,
            newest_field_id=newest,
            kind=kind,
            point=point,
            value=value,
        )
        self.revise(case.id)

    def remove_edit(self, case: Case, edit: Edit) -> None:
        self._db.run("DELETE FROM edits WHERE id = ?", edit.id)
        self.revise(case.id)

    def sign(self, case: Case, diagnosis: str, user: str, reason: str | None = None) -> None:
        self._db.insert(
            "signings", case_id=case.id, at=time.time(), user=user, diagnosis=diagnosis, reason=reason
        )
        self.update(case.id, state="signed", diagnosis=diagnosis, draft=None)

    def signings(self, case: Case) -> list[Signing]:
        return self._db.rows(Signing, "SELECT * FROM signings WHERE case_id = ? ORDER BY id", case.id)

    def agreement(self, workflow: str) -> list[tuple[str, str | None, int]]:
        """(diagnosis, frozen suggestion, cases) over the signed cases that are not simulated."""
        return self._db.tuples(
            "SELECT diagnosis, suggestion, count(*) FROM cases "
            "WHERE state = 'signed' AND workflow = ? AND NOT simulated GROUP BY 1, 2",
            workflow,
        )
