"""Trains one library and ends. Grading starts it, at a low priority so that capture never waits."""

import os
import sys
import time

from services.pulse import Handover
from station.bus.messages import Event
from station.bus.sockets import Bus
from station.errors import StationError
from station.library.training import outcome_text, train
from station.store.store import Store
from station.support.batch import Workers
from station.workflows.registry import build_workflow


def main(name: str, asked: int) -> None:
    handover = Handover.receive()
    os.nice(15)
    store, publish = Store(handover.home, handover.settings), Bus(handover.home.run).publisher().publish

    def progress(step: str, done: int, total: int) -> None:
        publish(Event("library.training", text=step, values={"workflow": name, "done": done, "total": total}))

    try:
        record, _ = train(store, build_workflow(name, handover.settings), Workers(count=1), progress)
        error, text = None, outcome_text(record)
    except StationError as refusal:
        error = text = str(refusal)
    store.models.training_ended(name, asked, error)
    publish(Event("library.trained", text=text, values={"workflow": name}))
    time.sleep(0.1)  # sockets do not linger


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
