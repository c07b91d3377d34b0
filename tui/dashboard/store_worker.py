"""A thread with a store of its own, so that no key waits for the disk or the daemon."""

import sqlite3
import threading
from collections.abc import Callable, Hashable
from contextlib import closing
from typing import Any, TypeVar

from station.errors import StationError
from station.home import Home
from station.settings import Settings
from station.store.store import Store

T = TypeVar("T")
Deliver = Callable[..., object]  # calls its first argument with the others, on the interface's thread


class Errands:
    def __init__(
        self, home: Home, settings: Settings, deliver: Deliver, failed: Callable[[str], None]
    ) -> None:
        self._deliver, self._failed = deliver, failed
        self._waiting: dict[Hashable, tuple[Callable[[Store], Any], Callable[[Any], object]]] = {}
        self._news = threading.Condition()
        self._stopped = False
        self.thread = threading.Thread(target=self._work, args=(home, settings), daemon=True)

    def run(self, job: Callable[[Store], T], done: Callable[[T], object], only_newest: bool = True) -> None:
        """Jobs run in order. With `only_newest`, this replaces any that is waiting with the same `done`."""
        with self._news:
            self._waiting[done if only_newest else object()] = job, done
            self._news.notify()

    def stop(self) -> None:
        with self._news:
            self._stopped = True
            self._news.notify()

    def _work(self, home: Home, settings: Settings) -> None:
        with closing(Store(home, settings)) as store:
            while True:
                with self._news:
                    self._news.wait_for(lambda: self._waiting or self._stopped)
                    if self._stopped:
                        return
                    job, done = self._waiting.pop(next(iter(self._waiting)))
                try:
                    self._deliver(done, job(store))
                except (StationError, OSError, sqlite3.Error) as error:
                    self._deliver(self._failed, str(error))
                except Exception as fault:  # a dead thread would leave an old case on screen, looking current
                    self._deliver(_raise, fault)


def _raise(fault: Exception) -> None:
    raise fault
