"""Calibrations, and the ledger of the watched folder."""

import os
from pathlib import Path
from typing import Any, Literal

import msgspec

from station.store.cases import Case
from station.store.database import Database

FileVersion = tuple[Path, int, int]  # path, size, mtime_ns


class Calibration(msgspec.Struct):
    camera: str
    objective: str
    mpp: float | None = None
    width: int | None = None  # of the camera's pictures when the scale was set
    flat_field: str | None = None


class Calibrations:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def objective(self) -> str:
        """The one a person last named; empty if none has been."""
        return self._db.get("objective", "")

    def change_objective(self, objective: str) -> None:
        self._db.set("objective", objective)

    def of(self, camera: str, objective: str) -> Calibration:
        sql = "SELECT * FROM calibrations WHERE camera = ? AND objective = ?"
        return self._db.row(Calibration, sql, camera, objective) or Calibration(camera, objective)

    def all(self) -> list[Calibration]:
        return self._db.rows(Calibration, "SELECT * FROM calibrations ORDER BY camera, objective")

    def change(self, camera: str, objective: str, **changes: Any) -> None:
        self._db.insert(
            "calibrations", replace=True, **msgspec.structs.asdict(self.of(camera, objective)) | changes
        )


class Arrivals:
    """Each version of a file in the watched folder is dealt with once."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def enter(self, file: FileVersion, case: Case | None) -> None:
        """As due for `case`, or else as waiting. A version that is in the ledger already stays as it is."""
        values = os.fsencode(file[0]), *file[1:], "due" if case else "waiting", case.id if case else None
        self._db.run("INSERT OR IGNORE INTO arrivals VALUES (?, ?, ?, ?, ?)", *values)

    def settle(self, file: FileVersion, state: Literal["taken", "waiting", "refused"]) -> None:
        sql = "UPDATE arrivals SET state = ? WHERE path = ? AND size = ? AND mtime_ns = ?"
        self._db.run(sql, state, os.fsencode(file[0]), *file[1:])

    def next_due(self) -> tuple[FileVersion, int] | None:
        """The oldest file that has a case to go to, and that case's id."""
        sql = (
            "SELECT path, size, mtime_ns, case_id FROM arrivals WHERE state = 'due' ORDER BY mtime_ns LIMIT 1"
        )
        for path, size, mtime_ns, case_id in self._db.tuples(sql):
            return (Path(os.fsdecode(path)), size, mtime_ns), case_id
        return None

    def count_due(self, case: Case | None = None) -> int:
        sql = "SELECT count(*) FROM arrivals WHERE state = 'due' AND case_id = coalesce(?, case_id)"
        return self._db.value(sql, case.id if case else None)

    def count_waiting(self) -> int:
        return self._db.value("SELECT count(*) FROM arrivals WHERE state = 'waiting'")

    def give_waiting_to(self, case: Case) -> int:
        return self._db.run("UPDATE arrivals SET state = 'due', case_id = ? WHERE state = 'waiting'", case.id)

    def dismiss_waiting(self) -> int:
        return self._db.run("UPDATE arrivals SET state = 'refused' WHERE state = 'waiting'")
