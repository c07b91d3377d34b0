"""The ledger of the watched folder: each version of each file is dealt with once."""

import os
from pathlib import Path
from typing import Literal

import msgspec

from station.errors import StationError
from station.store.database import Database
from station.store.ledger_keys import file_key

# A file is "due" for the case that it arrived in, or "given" to a case by a person.
State = Literal["due", "given", "waiting", "taken", "refused"]
_ON_ITS_WAY = "state IN ('due', 'given')"


class LedgerEntry(msgspec.Struct):
    id: int
    path: bytes
    size: int
    mtime_ns: int
    state: State
    reason: str = "it was saved while no case could take it"  # why it waits
    case_id: int | None = None

    @property
    def file(self) -> Path:
        return Path(os.fsdecode(self.path))


class Arrivals:
    def __init__(self, db: Database) -> None:
        self._db = db

    def knows(self, path: Path, size: int, mtime_ns: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM arrivals WHERE key = ?", file_key(path, size, mtime_ns)))

    def seen_apart_from(self, fingerprint: bytes, case_id: int) -> bool:
        """Whether these bytes have been here before, other than for this case."""
        sql = "SELECT 1 FROM arrivals WHERE fingerprint = ? AND case_id IS NOT ?"
        return bool(self._db.value(sql, fingerprint, case_id))

    def enter(self, path: Path, size: int, mtime_ns: int, fingerprint: bytes | None, fate: int | str) -> None:
        """`fate` is the id of the case that it is due for, or else why it waits."""
        self._db.insert(
            "arrivals",
            key=file_key(path, size, mtime_ns),
            path=os.fsencode(path),
            size=size,
            mtime_ns=mtime_ns,
            fingerprint=fingerprint,
            **(
                {"state": "due", "case_id": fate}
                if isinstance(fate, int)
                else {"state": "waiting", "reason": fate}
            ),
        )

    def without_fingerprint(self) -> list[LedgerEntry]:
        return self._db.rows(
            LedgerEntry, "SELECT * FROM arrivals WHERE fingerprint IS NULL AND path NOT NULL"
        )

    def set_fingerprint(self, entry: LedgerEntry, fingerprint: bytes) -> None:
        self._db.update("arrivals", entry.id, fingerprint=fingerprint)

    def settle(self, entry: LedgerEntry, state: Literal["taken", "refused"]) -> None:
        self._db.update("arrivals", entry.id, state=state, path=None, reason=None)

    def hold(self, entry: LedgerEntry, reason: str) -> None:
        sql = "UPDATE arrivals SET state = 'waiting', reason = ?, case_id = NULL WHERE id = ?"
        self._db.run(f"{sql} AND {_ON_ITS_WAY}", reason, entry.id)

    def give(self, entry: LedgerEntry, case_id: int) -> None:
        self._db.update("arrivals", entry.id, state="given", case_id=case_id)

    def next_due(self) -> LedgerEntry | None:
        return self._db.row(
            LedgerEntry, f"SELECT * FROM arrivals WHERE {_ON_ITS_WAY} ORDER BY mtime_ns LIMIT 1"
        )

    def count_due(self, case_id: int | None = None) -> int:
        sql = f"SELECT count(*) FROM arrivals WHERE {_ON_ITS_WAY} AND case_id = coalesce(?, case_id)"
        return self._db.value(sql, case_id)

    def waiting(self, limit: int = 100) -> list[LedgerEntry]:
        """Newest first."""
        sql = "SELECT * FROM arrivals WHERE state = 'waiting' ORDER BY mtime_ns DESC LIMIT ?"
        return self._db.rows(LedgerEntry, sql, limit)

    def one_waiting(self, number: int) -> LedgerEntry:
        if entry := self._db.row(
            LedgerEntry, "SELECT * FROM arrivals WHERE state = 'waiting' AND id = ?", number
        ):
            return entry
        raise StationError(f"no picture with the number {number} is waiting")

    def count_waiting(self) -> int:
        return self._db.value("SELECT count(*) FROM arrivals WHERE state = 'waiting'")

    def dismiss_all(self) -> int:
        return self._db.run(
            "UPDATE arrivals SET state = 'refused', path = NULL, reason = NULL WHERE state = 'waiting'"
        )

    def forget_case(self, case_id: int) -> None:
        """Its files' names go, and so do those of copies that are waiting."""
        self._db.run(
            "UPDATE arrivals SET state = 'refused', path = NULL, reason = NULL WHERE path NOT NULL AND "
            "(case_id = ?1 OR state = 'waiting' AND "
            "fingerprint IN (SELECT fingerprint FROM arrivals WHERE case_id = ?1))",
            case_id,
        )
