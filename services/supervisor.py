"""Starts the services, restarts them, relays their events and answers for their health."""

import logging
import os
import signal
import socket
import time
from contextlib import suppress

from services import PROCESSES
from services.child import Child
from services.pulse import SILENCE_S, TICK_S, Handover
from station.bus.messages import Reply, Status
from station.bus.sockets import Bus, wait
from station.home import Home
from station.settings import Settings
from station.store.store import Store
from station.support.processes import start_logging

STOP_WITHIN_S = 5.0
OWN_PAUSE_S = 2.0


class Supervisor:
    """Make it while holding `Home.exclusive`."""

    def __init__(self, home: Home, settings: Settings) -> None:
        start_logging("supervisor")
        self._store = Store(home, settings)  # migrates before any service opens it
        self._bus = Bus(home.run)
        self._desk = self._bus.desk("supervisor")
        self._systemd = os.environ.pop("NOTIFY_SOCKET", "")
        places, started = (str(home.config_folder), str(home.data)), time.time()
        self._children = [
            Child(Handover(name, os.getpid(), *places, settings, started)) for name in PROCESSES
        ]
        self._stopping = False
        self._wake_up = os.eventfd(0, os.EFD_CLOEXEC)

    def run(self) -> None:
        for stop_signal in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(stop_signal, self._stop)
        self._bus.relay_events()
        try:
            self._supervise()
        finally:
            self._notify("STOPPING=1")
            for child in self._children:
                child.ask_to_stop()
            until = time.monotonic() + STOP_WITHIN_S
            for child in self._children:
                child.wait_or_kill(until)
            self._store.close()
            logging.info("stopped")

    def _stop(self, *_: object) -> None:
        self._stopping = True
        os.eventfd_write(self._wake_up, 1)

    def _supervise(self) -> None:
        announced, last_turn, notified = False, time.monotonic(), 0.0
        while not self._stopping:
            for child in self._children:
                if time.monotonic() - last_turn > OWN_PAUSE_S:
                    self._excuse_silence()
                last_turn = time.monotonic()
                child.mind()
            if not announced and all(child.health.state == "ready" for child in self._children):
                announced = True
                logging.info("every service is ready")
                self._notify("READY=1")
            if last_turn - notified > TICK_S:
                notified = last_turn
                self._notify("WATCHDOG=1")
            while letter := self._desk.take():
                self._desk.answer(letter[0], Reply(id=letter[1].id, status=self._status()))
            pipes = [child.pipe for child in self._children if child.pipe]
            soonest_s = min(child.due for child in self._children) - time.monotonic()
            wait([self._desk, self._wake_up, *pipes], min(TICK_S, soonest_s))

    def _excuse_silence(self) -> None:
        """The supervisor's own pause is no fault of the services."""
        for child in self._children:
            if child.pipe:
                child.due = max(child.due, time.monotonic() + SILENCE_S)

    def _status(self) -> Status:
        store, services = self._store, [child.health for child in self._children]
        values = {name: value for service in services for name, value in service.values.items()}
        with store.db.snapshot():
            pending = (store.fields.count_pending() + store.arrivals.count_due()) or store.cases.count_stale()
        return Status(
            services,
            pending,
            values.get("live_fps", 0.0),
            values.get("latency_ms"),
            store.pictures.free_mb(),
            store.settings.reserve_mb,
        )

    def _notify(self, message: str) -> None:
        """sd_notify(3): a datagram to the socket that systemd named, where `@` means an abstract one."""
        if self._systemd:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, suppress(OSError):
                abstract = self._systemd.startswith("@")
                line.sendto(
                    message.encode(),
                    socket.MSG_DONTWAIT,
                    "\0" + self._systemd[1:] if abstract else self._systemd,
                )
