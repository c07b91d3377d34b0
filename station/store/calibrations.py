"""Each camera's scale and flat field, by objective."""

from typing import Any

import msgspec

from station.store.database import Database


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

    def carry_over(self, name: str, identity: str) -> None:
        """What is stored under a name that several cameras may share goes to the first of them to be used."""
        if name != identity and self._db.value("SELECT 1 FROM calibrations WHERE camera = ?", name):
            with self._db.transaction():
                self._db.run("UPDATE OR IGNORE calibrations SET camera = ? WHERE camera = ?", identity, name)
                self._db.run("DELETE FROM calibrations WHERE camera = ?", name)

    def change(self, camera: str, objective: str, **changes: Any) -> None:
        self._db.insert(
            "calibrations", replace=True, **msgspec.structs.asdict(self.of(camera, objective)) | changes
        )
