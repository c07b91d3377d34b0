"""How the command line, dashboard, browser view and voice reach the daemon."""

import getpass
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import msgspec

from station.bus.commands import COMMANDS
from station.bus.messages import Event, Reply, Request, Status
from station.bus.sockets import Bus, wait
from station.errors import StationError
from station.home import Home

if TYPE_CHECKING:
    from station.bus.live import LiveView

RESEND_S = 1.0


class NotRunning(StationError):
    def __init__(self) -> None:
        super().__init__("the station is not running: start it with `station run`")


class OutcomeUnknown(StationError):
    """The command was sent and no answer came. It will not be applied after this."""


class QueueFull(StationError):
    pass


class Client:
    """Safe to share between threads, and to make before the daemon starts: it outlives restarts."""

    def __init__(self, home: Home, via: str) -> None:
        home.create()
        self.home = home
        self._via = via
        self._bus = Bus(home.run)

    def close(self) -> None:
        """Only once no thread is using the client."""
        self._bus.close()

    def send(self, request: Request, timeout_s: float = 5.0) -> Reply:
        """The reply, once the command is committed. A refusal is raised as a StationError."""
        if request.name not in COMMANDS:
            raise StationError(f"unknown command {request.name!r}")
        return self._ask(COMMANDS[request.name].owner, request, timeout_s)

    def status(self, timeout_s: float = 2.0) -> Status:
        status = self._ask("supervisor", Request("status"), timeout_s).status
        assert status is not None
        return status

    def _ask(self, service: str, request: Request, timeout_s: float) -> Reply:
        if not self.home.in_use():
            raise NotRunning
        now = time.monotonic()
        request = msgspec.structs.replace(
            request,
            id=request.id or uuid.uuid4().hex,
            user=request.user or getpass.getuser(),
            login=getpass.getuser(),
            via=self._via,
            moment=request.moment or now,
            deadline=now + timeout_s,
        )
        sent = False
        with closing(self._bus.line(service)) as line:
            # A service that restarts loses what it had read; the id makes sending again harmless.
            while (left_s := request.deadline - time.monotonic()) > 0:
                sent |= line.put(request, min(left_s, RESEND_S))
                if sent and (reply := line.take(min(left_s, RESEND_S))):
                    if reply.refused:
                        raise (QueueFull if reply.busy else StationError)(reply.text)
                    return reply
                if not self.home.in_use():
                    break
        if sent:
            raise OutcomeUnknown(f"the {service} service did not answer: outcome unknown")
        if not self.home.in_use():
            raise NotRunning
        raise StationError(f"the {service} service is not ready; nothing was done")

    def follow(self, live: bool = False, idle_s: float = 0.5) -> "Iterator[Event | LiveView | None]":
        """Events, and with `live` the newest views, for ever. Yields None after `idle_s` without either.

        Events can be lost, so read the store now and then too. Live frames stop when this is not iterated.
        """
        with closing(self._bus.events()) as events:
            if not live:
                while True:
                    event = events.take(idle_s)
                    if event is None or event.topic != "live.wanted":
                        yield event

            from station.bus.live import LEASE_S, LiveView

            renew_at = 0.0
            with (
                closing(self._bus.newest_in("views", LiveView)) as views,
                closing(self._bus.publisher()) as out,
            ):
                while True:
                    if time.monotonic() >= renew_at:
                        out.publish(Event("live.wanted"))
                        renew_at = time.monotonic() + LEASE_S / 12
                    wait([events, views], idle_s)
                    message = events.take() or views.take()
                    if not isinstance(message, Event) or message.topic != "live.wanted":
                        yield message
