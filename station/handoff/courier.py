"""Takes the outbox's messages to their destination, one at a time, and waits longer after each failure."""

import threading
import time
from collections.abc import Callable

from station.casework.report_template import template_of
from station.errors import StationError
from station.handoff.destinations import Outcome, hand_over
from station.handoff.fhir import encode_bundle
from station.handoff.oru import encode_oru
from station.handoff.result import result_of
from station.record.reader import read_record
from station.store.outbox import Delivery
from station.store.store import Store
from station.support.processes import log_fault

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 10.0


class Courier:
    """`step` never waits for the destination: a thread does, and calls `wake` when it has an outcome."""

    def __init__(self, store: Store, wake: Callable[[], None]) -> None:
        self._store, self._wake = store, wake
        self._under_way: Delivery | None = None
        self._outcome: Outcome | None = None
        self._pause_s = self._resume_at = 0.0
        self.fault = ""  # of the last attempt; it names no case

    def hurry(self) -> None:
        self._resume_at = 0.0

    def step(self) -> Delivery | None:
        """Stores an outcome, or else starts an attempt. Returns the delivery whose attempt has ended."""
        if ended := self._under_way:
            if not self._outcome:
                return None
            self._settle(ended, self._outcome)
            self._under_way = self._outcome = None
        elif time.monotonic() >= self._resume_at:
            delivery = self._store.outbox.next()
            if delivery and self._store.outbox.begin(delivery):
                self._start(delivery)
        return ended

    def _start(self, delivery: Delivery) -> None:
        self._under_way = delivery
        try:
            with self._store.db.snapshot():
                message = self._message(delivery)
        except Exception as error:  # one case must not hold up the others
            if not isinstance(error, StationError):
                log_fault(error)
            cause = str(error) if isinstance(error, StationError) else "see the log"
            self._end(Outcome("unanswered", f"a message cannot be made: {cause}"))
        else:
            threading.Thread(target=self._attempt, args=(delivery, message), daemon=True).start()

    def _message(self, delivery: Delivery) -> bytes:
        """A signed case is frozen, so every attempt sends the same."""
        name = self._store.cases.by_id(delivery.case_id).name  # another may have the name of a deleted one
        record, settings = read_record(self._store, name), self._store.settings.handoff
        template = template_of(self._store.home, record.case.workflow)
        result = result_of(
            record,
            template,
            settings,
            delivery.message_id,
            delivery.created,
            delivery.signing,
            delivery.withdraws,
        )
        return (encode_bundle if settings.format == "fhir" else encode_oru)(result, settings)

    def _attempt(self, delivery: Delivery, message: bytes) -> None:
        try:
            outcome = hand_over(self._store.settings.handoff, delivery.id, delivery.message_id, message)
        except Exception as error:  # the thread must always end with an outcome
            log_fault(error)
            outcome = Outcome("unanswered", f"sending failed with {type(error).__name__}: see the log")
        self._end(outcome)

    def _end(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._wake()

    def _settle(self, delivery: Delivery, outcome: Outcome) -> None:
        outbox, answered = self._store.outbox, outcome.kind in ("delivered", "rejected")
        if outcome.kind == "delivered":
            outbox.delivered(delivery)
        elif outcome.kind == "rejected":
            outbox.rejected(delivery, outcome.text)
        else:
            outbox.failed(delivery, outcome.text, reached=outcome.kind == "unanswered")
        self.fault = "" if answered else outcome.text
        self._pause_s = 0 if answered else min(2 * self._pause_s or FIRST_PAUSE_S, LONGEST_PAUSE_S)
        self._resume_at = time.monotonic() + self._pause_s
