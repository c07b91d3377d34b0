"""Signed cases on their way to the laboratory system. A row holds no message, which is made as it is sent."""

import time
import uuid
from typing import Literal

import msgspec

from station.store.database import Database

_DELIVERIES = """
    SELECT outbox.*, cases.name AS case_name, signings.patient,
        (SELECT count(*) FROM signings AS s WHERE s.case_id = outbox.case_id AND s.id < signing_id) AS signing
    FROM outbox CROSS JOIN cases ON cases.id = outbox.case_id CROSS JOIN signings ON signings.id = signing_id
"""


class Delivery(msgspec.Struct, kw_only=True):
    id: int
    case_id: int
    case_name: str
    signing_id: int
    signing: int  # its index among the case's
    patient: str
    message_id: str  # the same in every attempt
    withdraws: bool  # it takes that signing's result back, since the patient was the wrong one
    created: float
    # replaced: a later message stands for it; dismissed: a person has dealt with it some other way
    state: Literal["waiting", "delivered", "rejected", "replaced", "dismissed"]
    attempts: int  # in which the receiver may have got it
    delivered: float | None = None
    error: str | None = None  # a rejection's is in the receiver's words, so it may name the patient


class Backlog(msgspec.Struct):
    waiting: int
    rejected: int
    since: float | None  # when the oldest that is waiting was signed


def new_message_id() -> str:
    return uuid.uuid4().hex[:20]  # the length of MSH-10


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, case_id: int, signing_id: int) -> None:
        """Call it in the signing's transaction."""
        patient = self._db.value("SELECT patient FROM signings WHERE id = ?", signing_id)
        if (earlier := self.of(case_id)) and earlier[-1].patient != patient:
            self._insert(case_id, earlier[-1].signing_id, withdraws=True)
        self._insert(case_id, signing_id)

    def again(self, case_id: int) -> None:
        """Under new ids, since a receiver drops one that it has seen. What is waiting keeps its turn."""
        deliveries = self.of(case_id)
        refused = [each for each in deliveries if each.withdraws and each.state == "rejected"]
        for each in refused:
            self._db.update("outbox", each.id, state="replaced")
            self._insert(case_id, each.signing_id, withdraws=True)
        if refused or not deliveries or deliveries[-1].state != "waiting":
            self.add(case_id, self._db.value("SELECT max(id) FROM signings WHERE case_id = ?", case_id))

    def of(self, case_id: int) -> list[Delivery]:
        return self._db.rows(Delivery, f"{_DELIVERIES} WHERE outbox.case_id = ? ORDER BY outbox.id", case_id)

    def unsettled(self) -> list[Delivery]:
        sql = f"{_DELIVERIES} WHERE outbox.state IN ('waiting', 'rejected') ORDER BY outbox.id"
        return self._db.rows(Delivery, sql)

    def next(self) -> Delivery | None:
        """A case's messages go in order. One that keeps failing goes behind those of other cases."""
        sql = (
            f"{_DELIVERIES} WHERE outbox.state = 'waiting' AND NOT EXISTS (SELECT 1 FROM outbox AS earlier "
            "WHERE earlier.case_id = outbox.case_id AND earlier.id < outbox.id "
            "AND +earlier.state = 'waiting') ORDER BY attempts, outbox.id LIMIT 1"
        )
        return self._db.row(Delivery, sql)

    def backlog(self) -> Backlog:
        sql = "SELECT count(*), min(created) FROM outbox WHERE state = ?"
        (waiting, since), (rejected, _) = (self._db.tuples(sql, each)[0] for each in ("waiting", "rejected"))
        return Backlog(waiting, rejected, since)

    def begin(self, delivery: Delivery) -> bool:
        """Counts the attempt before it is made, so that a crash cannot hide it. False if it is not due."""
        sql = "UPDATE outbox SET attempts = attempts + 1 WHERE id = ? AND state = 'waiting'"
        return bool(self._db.run(sql, delivery.id))

    def delivered(self, delivery: Delivery) -> None:
        self._db.update("outbox", delivery.id, state="delivered", delivered=time.time(), error=None)

    def rejected(self, delivery: Delivery, error: str) -> None:
        with self._db.transaction():
            self._db.update("outbox", delivery.id, state="rejected", error=error)
            self._replace_outdated(delivery.case_id)

    def failed(self, delivery: Delivery, error: str, reached: bool) -> None:
        with self._db.transaction():
            self._db.update("outbox", delivery.id, error=error, attempts=delivery.attempts + reached)
            self._replace_outdated(delivery.case_id)

    def dismiss(self, case_id: int) -> int:
        sql = "UPDATE outbox SET state = 'dismissed' WHERE case_id = ? AND state IN ('waiting', 'rejected')"
        return self._db.run(sql, case_id)

    def _insert(self, case_id: int, signing_id: int, withdraws: bool = False) -> None:
        facts = {"case_id": case_id, "signing_id": signing_id, "withdraws": withdraws, "created": time.time()}
        self._db.insert("outbox", False, message_id=new_message_id(), **facts)
        self._replace_outdated(case_id)

    def _replace_outdated(self, case_id: int) -> None:
        """A rejected result that is not the newest, one for the wrong patient that has not left yet, and
        the withdrawal of what the receiver cannot hold."""
        deliveries, held_for = self.of(case_id), set()
        for each in deliveries:
            if each.withdraws:
                outdated = each.state == "waiting" and each.patient not in held_for
            elif each.state == "waiting":
                outdated = not each.attempts and each.patient != deliveries[-1].patient
            else:
                outdated = each.state == "rejected" and each is not deliveries[-1]
            if outdated:
                self._db.update("outbox", each.id, state="replaced")
            # The last attempt of a rejected one came to nothing, but an earlier one may not have.
            if not each.withdraws and each.attempts > (each.state in ("rejected", "replaced")):
                held_for.add(each.patient)
