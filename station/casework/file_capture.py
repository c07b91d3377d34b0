"""A client's side of capturing files and of waiting for the outcome."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from station.bus.client import Client, NotRunning, OutcomeUnknown, QueueFull
from station.bus.commands import COMMAND_TIMEOUT_S
from station.bus.messages import Reply, Request
from station.errors import StationError
from station.imaging.decode import read_file_bytes
from station.store.store import Store
from station.support.text import printable

FILE_TIMEOUT_S = 60.0
NEW_PICTURE_WAIT_S = 10.0
POLL_S = 0.01


def send_file(client: Client, store: Store, request: Request, path: Path) -> Reply:
    """The file is stored from here, since a confined daemon may not see it. A full queue is waited out."""
    request.picture, request.value = store.pictures.put(read_file_bytes(path)), printable(path.name)
    until = time.monotonic() + FILE_TIMEOUT_S
    while True:
        try:
            return client.send(request, FILE_TIMEOUT_S)
        except OutcomeUnknown:
            raise
        except StationError as refusal:
            if not isinstance(refusal, QueueFull) or time.monotonic() > until:
                with suppress(sqlite3.OperationalError):  # the sweep finds it otherwise
                    store.pictures.release([request.picture])
                raise
            time.sleep(0.5)


def capture_view(client: Client, request: Request) -> Reply:
    """A camera's view is taken at once. A watched folder is given a while to receive its new picture."""
    until = time.monotonic() + NEW_PICTURE_WAIT_S
    while True:
        try:
            return client.send(request, COMMAND_TIMEOUT_S)
        except QueueFull:
            if time.monotonic() > until:
                raise
            time.sleep(0.1)


def wait_until_assessed(store: Store, case_name: str, patience_s: float = 300.0) -> None:
    """Gives up if the case makes no progress for `patience_s`."""
    revision, until = 0, 0.0
    while (case := store.cases.named(case_name)).stale:
        if case.revision != revision:
            revision, until = case.revision, time.monotonic() + patience_s
        if not store.home.in_use():
            raise StationError(f"the field is stored and not yet assessed: {NotRunning()}")
        if time.monotonic() > until:
            raise StationError("the field is stored, but its assessment is stuck: see `station status`")
        time.sleep(POLL_S)
