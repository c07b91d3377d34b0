"""Delivers signed cases to the laboratory system."""

import time
from typing import Any

from services.base import Service
from services.pulse import Handover
from station.bus.messages import Event, Reply, Request
from station.errors import StationError
from station.handoff.standing import standing

_SIGNING_COMMANDS = "sign", "amend", "patient"
GIVE_WAY_S = 0.015  # after each message, so that a backlog leaves the database free for captures


class Handoff(Service):
    topics = ("case.changed",)

    def __init__(self, handover: Handover) -> None:
        super().__init__(handover)
        self._courier = None
        if self.settings.handoff.to:
            from station.handoff.courier import Courier

            self._courier = Courier(self.store, self.wake)

    def handle(self, request: Request) -> Reply:
        if not self._courier:
            raise StationError("no laboratory system is set: give handoff.to in the configuration")
        reply = self.store.journal.once(request, lambda: self._send_again(request))
        self._courier.hurry()
        return reply

    def _send_again(self, request: Request) -> Reply:
        from station.casework.target import case_of

        case = case_of(self.store, request)
        if case.simulated:
            raise StationError("a simulated case is never sent")
        if not case.patient:
            raise StationError(f"case {case.name} has no patient id: add one, and it is sent")
        self.store.outbox.again(case.id)
        return Reply(f"Case {case.name} is queued for the laboratory system", case.name)

    def notice(self, event: Event) -> None:
        if self._courier and event.values.get("command") in _SIGNING_COMMANDS:
            self._courier.hurry()

    def work(self) -> bool:
        if ended := self._courier.step() if self._courier else None:
            self.publish(Event("handoff.changed", ended.case_name))
            time.sleep(GIVE_WAY_S)
        return bool(ended)

    def health(self) -> dict[str, Any]:
        backlog = self.store.outbox.backlog()
        detail, trouble = standing(
            backlog, self.settings.handoff, self._courier.fault if self._courier else ""
        )
        return {
            "detail": detail,
            "trouble": trouble,
            "waiting": backlog.waiting,
            "rejected": backlog.rejected,
        }


if __name__ == "__main__":
    Handoff.main()
