"""Opens, edits and signs cases, and keeps the store tidy."""

import sqlite3
import time
from contextlib import suppress

from services.base import Service
from station.bus.messages import Event, Reply, Request
from station.casework import edits, lifecycle, navigation, promotion

HANDLERS = {
    "new_case": lifecycle.new_case,
    "open_case": lifecycle.open_case,
    "note": lifecycle.write_note,
    "diagnosis": lifecycle.state_diagnosis,
    "sign": lifecycle.sign,
    "amend": lifecycle.amend,
    "delete": lifecycle.delete,
    "field": navigation.choose_field,
    "cell": navigation.choose_cell,
    "next": navigation.step,
    "previous": navigation.step,
    "similar": navigation.find_similar,
    "exclude": edits.exclude_or_include,
    "include": edits.exclude_or_include,
    "region": edits.confine,
    "reclassify": edits.reclassify,
    "undo": edits.undo,
    "retry": edits.retry,
    "promote": promotion.promote,
    "confirm": promotion.confirm,
}
TIDY_EVERY_S = 30


class Cases(Service):
    _tidied_turn = 0

    def handle(self, request: Request) -> Reply:
        reply = self.store.journal.once(request, lambda: HANDLERS[request.name](self.store, request))
        self.publish(Event("case.changed", reply.case, reply.field, reply.text, {"command": request.name}))
        with suppress(sqlite3.OperationalError, OSError):  # the command is applied; tidying tries again
            self.store.pictures.discard_released()
        return reply

    def work(self) -> bool:
        if (turn := int(time.time() / TIDY_EVERY_S)) != self._tidied_turn:
            self._tidied_turn = turn
            self.store.pictures.sweep(turn)
            self.store.pictures.discard_released()
            self.store.journal.forget_old_commands()
        return False


if __name__ == "__main__":
    Cases.main()
