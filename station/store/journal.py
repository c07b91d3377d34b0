"""The audit trail, and the record of commands that makes each apply once."""

import time
from collections.abc import Callable

import msgspec

from station.bus.messages import Reply, Request
from station.errors import StationError
from station.store.database import Database
from station.support.packing import pack, unpack

COMMANDS_KEPT_S = 86_400  # far past any deadline


class Entry(msgspec.Struct):
    at: float
    user: str
    via: str
    action: str
    detail: str


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db

    def reply_to(self, request: Request) -> Reply | None:
        """The reply that was committed for this command, if it has been applied."""
        body = self._db.value("SELECT reply FROM commands WHERE id = ?", request.id)
        return unpack(body, Reply) if body else None

    def once(self, request: Request, apply: Callable[[], Reply]) -> Reply:
        """Commits the change, its audit entry and its reply together."""
        with self._db.transaction():
            if reply := self.reply_to(request):
                return reply
            reply = apply()
            self.record(reply.case, request.user, request.via, request.name, reply.text)
            self._db.insert("commands", id=request.id, at=time.time(), reply=pack(reply))
            if time.monotonic() > request.deadline:
                raise StationError("the command came too late and was not applied")
        return reply

    def record(self, case_name: str | None, user: str, via: str, action: str, detail: str) -> None:
        self._db.insert(
            "audit", at=time.time(), case_name=case_name, user=user, via=via, action=action, detail=detail
        )

    def history(self, case_name: str | None) -> list[Entry]:
        """With None, what was done to the station and its library."""
        return self._db.rows(Entry, "SELECT * FROM audit WHERE case_name IS ? ORDER BY id", case_name)

    def forget_old_commands(self) -> None:
        before = time.time() - COMMANDS_KEPT_S
        if self._db.value("SELECT 1 FROM commands WHERE at < ? LIMIT 1", before):
            self._db.run("DELETE FROM commands WHERE at < ?", before)
