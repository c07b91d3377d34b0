"""What people did to a case, step by step. A step that is undone stays until another takes its place."""

from typing import Any, Literal

import msgspec

from station.imaging.region import Region
from station.store.database import Database
from station.workflows.selection import Point

EditKind = Literal["exclude", "include", "reclassify", "accept", "confirm", "mark", "unmark"]
GIVES_A_CLASS = ("reclassify", "accept", "confirm")
Shape = tuple[Region | None, list[Region]]  # what a field is confined to, and the rectangles added to it


class Edit(msgspec.Struct):
    """A decision about a field or an object. An object is named by its place, which outlasts its number."""

    field_id: int
    kind: EditKind
    point: Point | None = None  # None for the whole field
    value: str | None = None  # the class, or the mark
    was: str | None = None  # the class that the station had given it


class Presence(msgspec.Struct, tag=True):
    """A field joined the case, or left it."""

    field: int
    present: bool


class Extent(msgspec.Struct, tag=True):
    field: int
    before: Shape
    after: Shape


class Facts(msgspec.Struct, tag=True):
    """Columns of the case's own row."""

    before: dict[str, Any]
    after: dict[str, Any]


Change = Presence | Extent | Facts


class Step(msgspec.Struct):
    id: int
    title: str  # follows "undo", as in "the capture of field 3"
    change: Change | None = None  # beside its edits, which count while it is not undone


class Steps:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, case_id: int, title: str, change: Change | None, edits: list[Edit]) -> None:
        self._db.run("DELETE FROM steps WHERE case_id = ? AND undone", case_id)
        step_id = self._db.insert("steps", case_id=case_id, title=title, change=change)
        for edit in edits:
            self._db.insert("edits", case_id=case_id, step_id=step_id, **msgspec.structs.asdict(edit))

    def next_to_undo(self, case_id: int) -> Step | None:
        sql = "SELECT * FROM steps WHERE case_id = ? AND undone = 0 ORDER BY id DESC LIMIT 1"
        return self._db.row(Step, sql, case_id)

    def next_to_redo(self, case_id: int) -> Step | None:
        return self._db.row(
            Step, "SELECT * FROM steps WHERE case_id = ? AND undone = 1 ORDER BY id LIMIT 1", case_id
        )

    def set_undone(self, step: Step, undone: bool) -> None:
        self._db.update("steps", step.id, undone=undone)

    def edits(self, case_id: int) -> list[Edit]:
        """Those in force, oldest first."""
        sql = "SELECT edits.* FROM edits JOIN steps ON step_id = steps.id"
        return self._db.rows(Edit, f"{sql} WHERE edits.case_id = ? AND NOT undone ORDER BY edits.id", case_id)
