"""The audit trail, and the record of commands that makes each apply once."""

import time
from collections.abc import Callable

import msgspec

from station.bus.messages import Reply, Request
from station.errors import StationError
from station.store.cases import Case, Cases
from station.store.database import Database
from station.support.packing import pack, unpack
from station.support.text import name_key

COMMANDS_KEPT_S = 86_400  # far past any deadline


class Entry(msgspec.Struct):
    at: float
    user: str
    via: str
    action: str
    detail: str  # empty once its case is deleted
    login: str | None = None


class Journal:
    def __init__(self, db: Database, cases: Cases) -> None:
        self._db = db
        self._cases = cases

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
            case_id = self.record(
                reply.case, request.user, request.via, request.name, reply.text, request.login
            )
            self._db.insert("commands", id=request.id, at=time.time(), reply=pack(reply), case_id=case_id)
            if time.monotonic() > request.deadline:
                raise StationError("the command came too late and was not applied")
        return reply

    def record(
        self, case_name: str | None, user: str, via: str, action: str, detail: str, login: str = ""
    ) -> int | None:
        """The id of the case that it was about."""
        case = self._cases.find(case_name) if case_name else None
        about = {
            "case_name": case_name,
            "case_key": case_name and name_key(case_name),
            "case_id": case and case.id,
        }
        who = {"user": user, "login": login or user, "via": via}
        self._db.insert("audit", False, at=time.time(), action=action, detail=detail, **about, **who)
        return case.id if case else None

    def history(self, case_name: str | None) -> list[Entry]:
        """Of the case, or else of the deleted ones of that name. With None, of station and library."""
        if case := self._cases.find(case_name) if case_name else None:
            sql = "SELECT * FROM audit WHERE case_key = ? AND case_id = ? ORDER BY id"
            return self._db.rows(Entry, sql, name_key(case.name), case.id)
        sql = "SELECT * FROM audit WHERE case_key IS ? ORDER BY id"
        return self._db.rows(Entry, sql, case_name and name_key(case_name))

    def forget_case(self, case: Case) -> None:
        """Once it is deleted. Who did what and when stays; what they wrote goes."""
        sql = "UPDATE audit SET detail = '' WHERE case_key = ? AND case_id = ?"
        self._db.run(sql, name_key(case.name), case.id)
        self._db.run(
            "UPDATE commands SET reply = ? WHERE case_id = ?", pack(Reply("The case is deleted")), case.id
        )

    def forget_old_commands(self) -> None:
        before = time.time() - COMMANDS_KEPT_S
        if self._db.value("SELECT 1 FROM commands WHERE at < ? LIMIT 1", before):
            self._db.run("DELETE FROM commands WHERE at < ?", before)
