"""Cases, their assessments and signings."""

import time
from typing import Any, Literal

import msgspec

from station.errors import StationError
from station.store.database import Database
from station.support.packing import pack, unpack
from station.support.text import name_key, tidy
from station.workflows.assessment import Assessment, Neighbour, Query


class Answer(msgspec.Struct):
    """One item of the structured report, with the title that it had when it was filled in."""

    name: str
    title: str
    value: str


class Case(msgspec.Struct):
    id: int
    name: str
    workflow: str
    created: float
    state: Literal["open", "signed"]
    simulated: bool
    revision: int  # rises with everything that a signature covers
    assessed: int  # the revision that the stored assessment is of
    patient: str | None = None
    note: str | None = None
    dictated: bool = False  # the note holds dictation that nobody has read yet
    inputs: dict[str, float] = {}
    answers: list[Answer] = []
    slide: int = 1  # the one that is on the stage
    query: Query = Query()
    searching: bool = False  # the likes of the chosen object are still to be found
    suggestion: str | None = None
    headline: str | None = None  # in its place, such as a differential's
    draft: str | None = None  # a diagnosis stated and not yet signed
    diagnosis: str | None = None

    @property
    def stale(self) -> bool:
        return self.assessed < self.revision


class Decision(msgspec.Struct, array_like=True):
    """The class that a person gave an object, or accepted."""

    label: str
    was: str | None  # the station's own, at the time


class Tally(msgspec.Struct):
    """What became of a field's objects."""

    counted: int = 0
    left_out: str | None = None  # why the whole field does not count
    excluded: list[int] = []  # by a person
    repeated: list[int] = []  # counted in another field
    decisions: dict[int, Decision] = {}
    marks: dict[str, dict[int, bool]] = {}
    echoes: set[int] = set()  # objects that a person decided on through another field
    notes: tuple[str, ...] = ()  # from measuring


class Search(msgspec.Struct):
    """The likes of an object that was chosen after the case was assessed."""

    queried: Query | None
    neighbours: list[Neighbour]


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
    login: str | None = None  # of whoever gave the command, since `user` is only what they typed
    override: str | None = None  # what was signed without review
    patient: str | None = None


class Cases:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, name: str, workflow: str, patient: str | None) -> Case:
        facts = {"name": name, "key": name_key(name), "workflow": workflow, "patient": patient}
        return self.by_id(self._db.insert("cases", False, **facts, created=time.time()))

    def find(self, name: str) -> Case | None:
        # Format 1 let `é1` and `É1` be two cases, so the exact spelling comes first.
        sql = "SELECT * FROM cases WHERE key = ? ORDER BY name = ? DESC LIMIT 1"
        return self._db.row(Case, sql, name_key(name), tidy(name))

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

    def follows_another(self) -> bool:
        """Whether any case was current before this one."""
        return self._db.get("follows another", False)

    def make_current(self, case: Case) -> None:
        self._db.set("follows another", self._db.get("current case") is not None)
        self._db.set("current case", case.id)
        self._db.set("current since", time.time())

    def update(self, case_id: int, **columns: Any) -> None:
        self._db.update("cases", case_id, **columns)

    def revise(self, case_id: int) -> None:
        self._db.run("UPDATE cases SET revision = revision + 1 WHERE id = ? AND state = 'open'", case_id)

    def revise_text(self, case_id: int) -> None:
        """For a change that the assessment does not depend on."""
        sql = "UPDATE cases SET revision = revision + 1, assessed = assessed + (assessed = revision)"
        self._db.run(f"{sql} WHERE id = ?", case_id)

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
        since: float | None = None,
        until: float | None = None,
    ) -> list[Case]:
        """Newest first; `before` is the last id of the previous page.

        Three characters or more match anywhere in the id, patient, diagnosis or note; fewer, an id's start.
        """
        tables, order, tests = "cases", "cases.id", {}
        if len(text := tidy(text).replace("\0", "")) >= 3:
            tables, order = "cases_text CROSS JOIN cases ON cases.id = cases_text.rowid", "cases_text.rowid"
            tests["cases_text MATCH ?"] = '"' + text.replace('"', '""') + '"'
        elif text:
            tests |= {"key >= ?": name_key(text), "key < ?": name_key(text) + "\U0010ffff"}
        # The plus keeps SQLite walking the ids backwards, where it can stop at the limit.
        filters: dict[str, Any] = {"+state = ?": state, "+workflow = ?": workflow, f"{order} < ?": before}
        filters |= {"created >= ?": since, "created < ?": until}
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

    def next_searching(self) -> Case | None:
        return self._db.row(Case, "SELECT * FROM cases WHERE searching AND assessed = revision LIMIT 1")

    def save_search(self, case: Case, search: Search | None) -> None:
        """None where the verdict holds the answer. Nothing is saved if attention has moved on."""
        with self._db.transaction():
            now = self._db.row(Case, "SELECT * FROM cases WHERE id = ?", case.id)
            if now and (now.query, now.revision) == (case.query, case.revision):
                self.update(case.id, searching=False)
                self._db.run("DELETE FROM searches WHERE case_id = ?", case.id)
                if search:
                    self._db.insert("searches", case_id=case.id, body=pack(search))

    def last_search(self, case: Case) -> Search | None:
        body = self._db.value("SELECT body FROM searches WHERE case_id = ?", case.id)
        return unpack(body, Search) if body else None

    def count_stale(self) -> int:
        return self._db.value("SELECT count(*) FROM cases WHERE assessed < revision")

    def save_verdict(self, case: Case, verdict: Verdict) -> bool:
        """False if the case has changed since `case` was read."""
        with self._db.transaction():
            sql = "UPDATE cases SET assessed = revision, suggestion = ?, headline = ?"
            said = verdict.assessment.label, verdict.assessment.headline
            if not self._db.run(f"{sql} WHERE id = ? AND revision = ?", *said, case.id, case.revision):
                return False
            self._db.insert("assessments", replace=True, case_id=case.id, body=pack(verdict))
            self.save_search(case, None)
        return True

    def verdict(self, case: Case) -> Verdict | None:
        body = self._db.value("SELECT body FROM assessments WHERE case_id = ?", case.id)
        return unpack(body, Verdict) if body else None

    def sign(self, case: Case, signing: Signing) -> int:
        """The signing's id."""
        self.update(case.id, state="signed", diagnosis=signing.diagnosis, patient=signing.patient, draft=None)
        return self._db.insert("signings", case_id=case.id, **msgspec.structs.asdict(signing))

    def signings(self, case: Case) -> list[Signing]:
        return self._db.rows(Signing, "SELECT * FROM signings WHERE case_id = ? ORDER BY id", case.id)

    def agreement(self, workflow: str) -> list[tuple[str, str | None, int]]:
        """(diagnosis, frozen suggestion, cases) over the signed cases that are not simulated."""
        return self._db.tuples(
            "SELECT diagnosis, suggestion, count(*) FROM cases "
            "WHERE state = 'signed' AND workflow = ? AND NOT simulated GROUP BY 1, 2",
            workflow,
        )
