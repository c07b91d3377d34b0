"""The loop that every service runs: commands first, then events, then one piece of work."""

import logging
import os
import signal
import sqlite3
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any, ClassVar

from services.pulse import TICK_S, Handover, Pulse
from station.bus.client import QueueFull
from station.bus.commands import COMMANDS
from station.bus.messages import Event, Reply, Request
from station.bus.sockets import Bus, End, wait
from station.errors import StationError
from station.store.store import Store
from station.support.processes import log_fault

REFUSALS_REMEMBERED = 1000
COMMAND_BUDGET_S = 60.0


class Service:
    topics: ClassVar[tuple[str, ...]] = ()  # beginnings of the topics that wake it
    tick_s = TICK_S  # the longest wait, so that a lost event costs no more than this

    def __init__(self, handover: Handover) -> None:
        """Subclasses load and warm up here: the service is not ready until this returns."""
        self.handover = handover
        self.home, self.settings = handover.home, handover.settings
        self.pulse = Pulse(handover.pulse_descriptor)
        self.store = Store(self.home, self.settings)
        self.bus = Bus(self.home.run)
        self.publish = self.bus.publisher().publish
        self._events = self.bus.events(self.topics)
        self._wake_up = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self.sources: list[End | int] = [self._events, self._wake_up]  # anything on these ends a wait
        self._commands = {name for name, command in COMMANDS.items() if command.owner == handover.name}
        self._desk = self.bus.desk(handover.name) if self._commands else None
        self.sources += [self._desk] if self._desk else []
        self._refusals: OrderedDict[str, Reply] = OrderedDict()
        self._stopping = False

    def handle(self, request: Request) -> Reply:
        """Carries out a command that this service owns; a StationError refuses it."""
        raise NotImplementedError

    def notice(self, event: Event) -> None:
        """Hears an event of `topics`, before the `work` that it wakes."""

    def work(self) -> bool:
        """Does one piece of unfinished work, if there is any; True to be called again without a wait."""
        return False

    def health(self) -> dict[str, Any]:
        """The arguments of `Pulse.report`."""
        return {}

    def close(self) -> None:
        """Releases devices and children."""

    def wake(self) -> None:
        """Has `work` called at once. For any thread."""
        os.eventfd_write(self._wake_up, 1)

    @classmethod
    def main(cls) -> None:
        service = cls(Handover.receive())
        signal.signal(signal.SIGTERM, service._stop)
        service.pulse.report(**service.health())  # ready now, however long its first job takes
        while not service._stopping:
            try:
                busy = service._turn()
                service.pulse.report(**service.health())
            except sqlite3.OperationalError as error:  # locked or full: a state, which passes
                busy = False
                service.pulse.report(f"waiting: {error}", trouble=True)
            if not busy:
                wait(service.sources, service.tick_s)
        service.close()
        logging.shutdown()
        os._exit(0)  # everything is committed, and a driver's thread must not hold up the end

    def _stop(self, *_: object) -> None:
        self._stopping = True
        self.wake()

    def _turn(self) -> bool:
        with suppress(BlockingIOError):
            os.eventfd_read(self._wake_up)
        if self._desk and (letter := self._desk.take()):
            sender, request = letter
            with self.pulse.job("command", COMMAND_BUDGET_S):
                reply = self._answer(request)
            reply.id = request.id
            self._desk.answer(sender, reply)
        while event := self._events.take():
            self.notice(event)
        return self.work()

    def _answer(self, request: Request) -> Reply:
        """A command that is sent again gets its first answer, whether that was yes or no."""
        try:
            if earlier := self._refusals.get(request.id) or self.store.journal.reply_to(request):
                return earlier
            if request.name not in self._commands or not request.id:
                raise StationError("that is not a command of this service")
            if time.monotonic() > request.deadline:
                raise StationError("the command came too late and was not applied")
            if (question := COMMANDS[request.name].question) and not request.confirmed:
                raise StationError(f"nothing was done, since nobody confirmed it. {question}")
            return self.handle(request)
        except StationError as error:
            refusal = Reply(str(error), refused=True, busy=isinstance(error, QueueFull))
        except sqlite3.OperationalError as error:
            refusal = Reply(f"nothing was done: {error}", refused=True)
        except OSError as error:
            refusal = Reply(f"nothing was done: {error.strerror}", refused=True)
        except Exception as error:
            log_fault(error)
            refusal = Reply(f"the command failed with {type(error).__name__}: see the log", refused=True)
        self._refusals[request.id] = refusal
        if len(self._refusals) > REFUSALS_REMEMBERED:
            self._refusals.popitem(last=False)
        return refusal
