"""What the supervisor gives a service at its start, and the beats that the service sends back."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from station.home import Home
from station.settings import Settings
from station.support.processes import die_with_parent, start_logging

HANDOVER_VARIABLE = "STATION_HANDOVER"
TICK_S = 1.0
SILENCE_S = 10.0  # longer than a wait for the database's lock


class Handover(msgspec.Struct):
    """Passed in the environment, so that all services of one run have the same settings."""

    name: str
    parent_pid: int
    config_folder: str
    data: str
    settings: Settings
    daemon_started: float
    pulse_descriptor: int = -1
    crashed_in: list[str] = []  # the job that each of this service's last few processes died in

    @classmethod
    def receive(cls) -> "Handover":
        handover = msgspec.json.decode(os.environ.pop(HANDOVER_VARIABLE), type=cls)
        die_with_parent(handover.parent_pid)
        start_logging(handover.name)
        return handover

    def environment(self) -> dict[str, str]:
        return os.environ | {HANDOVER_VARIABLE: msgspec.json.encode(self).decode()}

    @property
    def home(self) -> Home:
        return Home(Path(self.config_folder), Path(self.data))


class Beat(msgspec.Struct):
    ready: bool = False
    detail: str = ""
    trouble: bool = False
    values: dict[str, Any] = {}
    job: str = ""
    budget_s: float = SILENCE_S  # the next beat is due within this


class Pulse:
    """A pipe, not the bus: a beat is with the supervisor before the job that it announces can crash."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._descriptor = descriptor
        self._sent = Beat()
        self._sent_at = 0.0

    def report(self, detail: str = "", trouble: bool = False, **values: Any) -> None:
        """Says that the service is ready and alive. Call it every tick."""
        self._send(Beat(True, detail[:500], trouble, values))

    @contextmanager
    def job(self, name: str, budget_s: float) -> Iterator[None]:
        """Work that may keep the service silent for `budget_s`."""
        before = self._sent
        self._send(msgspec.structs.replace(before, job=name, budget_s=budget_s))
        try:
            yield
        finally:
            self._send(before)

    def _send(self, beat: Beat) -> None:
        if beat != self._sent or time.monotonic() - self._sent_at > TICK_S / 2:
            self._sent, self._sent_at = beat, time.monotonic()
            with suppress(BlockingIOError):  # a paused supervisor holds nobody up
                os.write(self._descriptor, msgspec.json.encode(beat) + b"\n")
