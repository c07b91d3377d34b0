"""Which case a file in the watched folder belongs to. Where that is in doubt, it waits for a person."""

from collections import deque
from contextlib import suppress

from station.bus.client import QueueFull
from station.bus.messages import Reply
from station.cameras.arrivals import Arrival
from station.cameras.folder import FolderCamera
from station.casework.calibration import Calibrator
from station.casework.intake import Intake, unasked_capture
from station.errors import StationError
from station.imaging.decode import decode_picture, read_file_bytes
from station.store.cases import Case
from station.store.instruments import FileVersion
from station.store.store import Store
from station.support.text import counted

SORTED_AT_ONCE = 2000


class WatchedFolder:
    def __init__(
        self,
        store: Store,
        camera: FolderCamera,
        calibrator: Calibrator,
        intake: Intake,
        daemon_started: float,
    ) -> None:
        self._store, self._camera, self._calibrator, self._intake = store, camera, calibrator, intake
        self._daemon_started = daemon_started
        self._backlog: deque[Arrival] = deque()

    def sort_arrivals(self) -> None:
        """Enters each new file in the ledger, as due for the current case or as waiting."""
        self._backlog += self._camera.arrivals()
        if not self._backlog:
            return
        batch = [self._backlog[index] for index in range(min(len(self._backlog), SORTED_AT_ONCE))]
        with self._store.db.transaction():
            case = self._store.cases.current()
            since = max(self._store.cases.current_since(), self._daemon_started)
            for arrival in batch:
                due = case and case.state == "open" and _arrived(arrival) > since
                self._store.arrivals.enter(
                    (arrival.path, arrival.size, arrival.mtime_ns), case if due else None
                )
        for _ in batch:
            self._backlog.popleft()

    def take_next(self) -> Reply | None:
        """Captures one file that is due. One that cannot be stored waits; an unreadable one is refused."""
        if (due := self._store.arrivals.next_due()) is None:
            return None
        file, case_id = due
        try:
            return self._take(file, self._store.cases.by_id(case_id))
        except QueueFull:
            return None
        except (StationError, OSError) as error:
            self._store.arrivals.settle(file, "waiting")
            return Reply(f"{file[0].name} is waiting: {error}", refused=True)

    def _take(self, file: FileVersion, case: Case) -> Reply:
        path, store = file[0], self._store
        self._intake.check_room(case)
        data = read_file_bytes(path)
        try:
            if ((now := path.stat()).st_size, now.st_mtime_ns) != file[1:]:
                raise StationError(f"{path.name} was overwritten before it could be taken")
            frame = decode_picture(data, path.name)
        except StationError as error:
            store.arrivals.settle(file, "refused")
            return Reply(str(error), refused=True)
        candidate = self._intake.examine(case, self._calibrator.shot(frame, path.name))
        request, picture = unasked_capture(case, "watched folder"), store.pictures.put(data)
        request.named = True  # it was bound to this case on arrival

        def add() -> Reply:
            store.arrivals.settle(file, "taken")
            return self._intake.add(request, candidate, picture)

        return store.journal.once(request, add)


def take_waiting(store: Store, case: Case) -> Reply:
    if not (count := store.arrivals.give_waiting_to(case)):
        raise StationError("no picture is waiting")
    return Reply(f"Adding {counted(count, 'waiting picture')}", case.name)


def dismiss_waiting(store: Store) -> Reply:
    return Reply(
        f"{counted(store.arrivals.dismiss_waiting(), 'waiting picture')} dismissed, and left in the folder"
    )


def _arrived(arrival: Arrival) -> float:
    if not arrival.already_there:
        return arrival.first_seen
    with suppress(OSError):
        return arrival.path.stat().st_ctime  # it may have come while only this process was down
    return 0.0
