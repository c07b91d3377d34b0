"""Opens, edits and signs cases, and keeps the store tidy."""

import sqlite3
import time
from contextlib import suppress

from services.base import Service
from services.pulse import Handover
from station.bus.client import Client
from station.bus.commands import COMMAND_TIMEOUT_S
from station.bus.messages import Event, Reply, Request
from station.casework import edits, facts, history, lifecycle, navigation, promotion
from station.store.erasure import erase_if_due

HANDLERS = {
    "new_case": lifecycle.new_case,
    "open_case": lifecycle.open_case,
    "patient": lifecycle.name_patient,
    "sign": lifecycle.sign,
    "amend": lifecycle.amend,
    "delete": lifecycle.delete,
    "slide": facts.change_slide,
    "note": facts.write_note,
    "dictate": facts.dictate,
    "note_seen": facts.note_seen,
    "enter": facts.enter_value,
    "item": facts.fill_in_item,
    "diagnosis": facts.state_diagnosis,
    "field": navigation.choose_field,
    "cell": navigation.choose_cell,
    "next": navigation.step,
    "previous": navigation.step,
    "next_doubtful": navigation.next_doubtful,
    "next_marked": navigation.next_marked,
    "similar": navigation.find_similar,
    "exclude": edits.exclude_or_include,
    "include": edits.exclude_or_include,
    "exclude_field": edits.exclude_or_include_field,
    "include_field": edits.exclude_or_include_field,
    "region": edits.draw_rectangle,
    "reclassify": edits.reclassify,
    "accept": edits.accept,
    "mark": edits.mark_or_unmark,
    "unmark": edits.mark_or_unmark,
    "retry": edits.retry,
    "undo": history.undo_or_redo,
    "redo": history.undo_or_redo,
    "restore": history.restore,
    "promote": promotion.promote,
    "confirm": promotion.confirm,
}
TIDY_EVERY_S = 30
FILE_CLOCK_LAG_S = 0.011  # the kernel dates files by its last tick
IDLE_AFTER_S = 600
ERASURE_BUDGET_S = 3600


class Cases(Service):
    topics = ("field.captured",)

    def __init__(self, handover: Handover) -> None:
        super().__init__(handover)
        self._client = Client(self.home, "station")
        self._tidied_turn = 0
        self._used_at = time.monotonic()

    def handle(self, request: Request) -> Reply:
        watching = self.store.db.get("watching a folder")
        if watching and request.name == "sign":
            self._client.send(Request("check_folder"), COMMAND_TIMEOUT_S / 3)
        reply = self.store.journal.once(request, lambda: HANDLERS[request.name](self.store, request))
        self.publish(Event("case.changed", reply.case, reply.field, reply.text, {"command": request.name}))
        self._used_at = time.monotonic()
        if watching and request.name in ("new_case", "open_case"):
            time.sleep(FILE_CLOCK_LAG_S)  # so that a picture saved after this reply is dated after the case
        with suppress(sqlite3.OperationalError, OSError):  # the command is applied; tidying tries again
            self.store.pictures.discard_released()
            if request.name == "delete":
                erase_if_due(self.store.db, idle=False)
        return reply

    def notice(self, event: Event) -> None:
        self._used_at = time.monotonic()

    def work(self) -> bool:
        if (turn := int(time.time() / TIDY_EVERY_S)) != self._tidied_turn:
            self._tidied_turn = turn
            self.store.pictures.sweep(turn)
            self.store.pictures.discard_released()
            self.store.journal.forget_old_commands()
            with self.pulse.job("erasure", ERASURE_BUDGET_S):
                erase_if_due(self.store.db, idle=time.monotonic() - self._used_at > IDLE_AFTER_S)
        return False


if __name__ == "__main__":
    Cases.main()
