"""Notices the pictures that another program saves into a folder."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import watchfiles

from station.errors import StationError
from station.imaging.decode import is_whole, looks_like_picture, read_file_bytes
from station.imaging.limits import KIND_NOT_READ

logging.getLogger("watchfiles.main").disabled = True  # it logs file names

SETTLED_S = 0.3
BROKEN_AFTER_S = 20.0
RESCAN_S = 2.0
LOOK_WAIT_S = 5.0
RESCAN_SHARE = 0.005  # of one core, so a huge folder is rescanned less often
CLOCK_GRAIN_NS = 2 * 10**9  # of FAT's time stamps


class Arrival(NamedTuple):
    folder: Path
    name: str
    size: int
    mtime_ns: int
    already_there: bool  # it was saved before watching began
    earliest: float | None  # time.time() before which it was surely not there; None if nobody can tell

    @property
    def path(self) -> Path:
        return self.folder / self.name


class _Unsettled(NamedTuple):
    arrival: Arrival
    since: float
    check_at: float


class FolderWatcher:
    """File events wake it. A network share sends none, so it also lists the folder when that changes."""

    def __init__(self, folder: Path):
        self.failure: str | None = None
        self.fresh: deque[Arrival] = deque()  # not yet handed over
        self.history: list[Arrival] = []
        self.present: set[str] = set()
        self._folder = folder
        self._versions: dict[str, tuple[int, int]] = {}  # never forgotten: an unmounted share looks empty
        self._unsettled: dict[str, _Unsettled] = {}
        self._started_ns = time.time_ns()
        self._first_look = True
        self._looked_at: float | None = None  # when the last look began; None after the folder was away
        self._looked = threading.Condition()
        self._asked_at = self._listed_at = 0.0
        self._listed_mtime_ns = 0
        self._rescan_at = 0.0
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="folder", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(1)

    def arriving(self) -> bool:
        """Whether, on a fresh listing, a new picture is not yet whole. A folder that is away has none."""
        asked = self._asked_at = time.monotonic()
        with self._looked:
            fresh = self._looked.wait_for(lambda: self._listed_at > asked or self.failure, LOOK_WAIT_S)
        young = [each for each in list(self._unsettled.values()) if not each.arrival.already_there]
        return not self.failure and (bool(young) or not fresh)

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self._follow()
            except (OSError, RuntimeError) as error:
                missing = isinstance(error, FileNotFoundError)
                self.failure = "is missing" if missing else f"cannot be watched ({type(error).__name__})"
                self._first_look, self._looked_at, self._rescan_at = False, None, 0.0
                self._closed.wait(0.5)

    def _follow(self) -> None:
        """Returns when another folder has taken this one's place, as when a share is mounted again."""
        watched = self._folder.stat()
        self._look([], watched)
        self._first_look, self.failure = False, None
        for changes in watchfiles.watch(
            self._folder,
            watch_filter=None,
            debounce=100,
            rust_timeout=100,
            yield_on_timeout=True,
            recursive=False,
            stop_event=self._closed,
        ):
            status = self._folder.stat()
            if not os.path.samestat(status, watched):
                self._rescan_at, self._looked_at = 0.0, None
                return
            self._look([Path(path).name for _, path in changes], status)

    def _look(self, changed: list[str], folder_status: os.stat_result) -> None:
        began, moment, now = time.thread_time(), time.monotonic(), time.time()
        rescan = time.monotonic() >= self._rescan_at
        asked = self._asked_at > self._listed_at
        if listing := rescan or asked or folder_status.st_mtime_ns != self._listed_mtime_ns:
            listed = set(os.listdir(self._folder))  # noqa: PTH208 - a Path for each file takes ten times as long
            changed += listed if rescan else listed - self.present
            self.present, self._listed_mtime_ns = listed, folder_status.st_mtime_ns
        self._note({*changed, *self._unsettled})
        if rescan:
            self._rescan_at = time.monotonic() + max(RESCAN_S, (time.thread_time() - began) / RESCAN_SHARE)
        ready = [each.arrival for each in list(self._unsettled.values()) if self._is_ready(each)]
        for arrival in sorted(ready, key=lambda each: (each.mtime_ns, each.name)):
            self._versions[arrival.name] = arrival.size, arrival.mtime_ns
            self.history.append(arrival)
            self.fresh.append(arrival)
            del self._unsettled[arrival.name]
        if listing:
            self._looked_at = now
        with self._looked:
            self._listed_at = moment if listing else self._listed_at
            self._looked.notify_all()

    def _note(self, names: Iterable[str]) -> None:
        """Starts the clock for each picture that is new or has changed."""
        now = time.monotonic()
        for name in names:
            if name.startswith((".", "~")) or not looks_like_picture(name):
                continue
            waiting = self._unsettled.get(name)
            try:
                status = os.stat(f"{self._folder}/{name}")  # noqa: PTH116
            except OSError:
                self._unsettled.pop(name, None)
                continue
            version = status.st_size, status.st_mtime_ns
            if version == self._versions.get(name):
                self._unsettled.pop(name, None)
            elif not waiting or version != (waiting.arrival.size, waiting.arrival.mtime_ns):
                old = self._first_look or status.st_ctime_ns < self._started_ns - CLOCK_GRAIN_NS
                old = old or bool(waiting and waiting.arrival.already_there)
                earliest = waiting.arrival.earliest if waiting else self._earliest(status)
                arrival = Arrival(self._folder, name, *version, old, earliest)
                self._unsettled[name] = _Unsettled(arrival, now, now + SETTLED_S)

    def _earliest(self, status: os.stat_result) -> float | None:
        """A file's own time of change is believed as far as it agrees with what was seen from here."""
        if self._looked_at is None and not self._first_look:
            return None
        if status.st_ctime <= time.time():
            return status.st_ctime
        return self._looked_at and self._looked_at - RESCAN_S  # a share's clock is ahead

    def _is_ready(self, waiting: _Unsettled) -> bool:
        arrival, now = waiting.arrival, time.monotonic()
        if now < waiting.check_at:
            return False
        long_at_rest = arrival.already_there and arrival.mtime_ns < self._started_ns - BROKEN_AFTER_S * 1e9
        if long_at_rest or now - waiting.since > BROKEN_AFTER_S or _is_complete(arrival):
            return True
        self._unsettled[arrival.name] = waiting._replace(check_at=now + min(now - waiting.since, 2))
        return False


def _is_complete(arrival: Arrival) -> bool:
    try:
        data = read_file_bytes(arrival.path)
    except StationError:
        return False
    if arrival.path.suffix.lower() in KIND_NOT_READ:
        return True  # it will be refused in words, whole or not
    # Windows gives a copy its full length first, and fills in the zeros afterwards.
    return len(data) == arrival.size and not data.endswith(bytes(2048)) and is_whole(data)
