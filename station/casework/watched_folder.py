"""Which case a file in the watched folder belongs to. Where that is in doubt, it waits for a person."""

from collections import deque
from pathlib import Path

from station.bus.client import QueueFull
from station.bus.messages import Reply, Request
from station.cameras.arrivals import CLOCK_GRAIN_NS, Arrival
from station.cameras.folder import FolderCamera
from station.casework.calibration import Calibrator
from station.casework.intake import Intake, unasked_capture
from station.casework.target import case_of, number_in
from station.errors import StationError
from station.imaging.decode import decode_picture, read_file_bytes
from station.store.arrivals import LedgerEntry
from station.store.cases import Case
from station.store.ledger_keys import fingerprint
from station.store.pictures import digest
from station.store.store import Store
from station.support.text import counted

SORTED_AT_ONCE = 200
SEEN_BEFORE = "the same picture has been here before"


class NoNewPicture(QueueFull):
    """Asking again may succeed."""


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
        self._unclaimed: Reply | None = None  # the newest capture, until a `capture` command is told of it

    def sort_arrivals(self) -> bool:
        """Enters new files in the ledger, as due for the current case or as waiting. True if more remain."""
        self._backlog += self._camera.arrivals()
        batch = [self._backlog[index] for index in range(min(len(self._backlog), SORTED_AT_ONCE))]
        ledger = self._store.arrivals
        if new := {
            each: _sampled(each.path, each.size)
            for each in batch
            if not ledger.knows(each.path, each.size, each.mtime_ns)
        }:
            # A file that could not be read when it came is tried again, or its copy would pass as new.
            late = [(each, _sampled(each.file, each.size)) for each in ledger.without_fingerprint()]
            with self._store.db.transaction():
                for entry, sample in late:
                    if sample:
                        ledger.set_fingerprint(entry, sample)
                for arrival, sample in new.items():
                    ledger.enter(
                        arrival.path, arrival.size, arrival.mtime_ns, sample, self._fate(arrival, sample)
                    )
        for _ in batch:
            self._backlog.popleft()
        return bool(self._backlog)

    def _fate(self, arrival: Arrival, sample: bytes | None) -> int | str:
        """The id of its case, or why it must wait."""
        cases = self._store.cases
        case, since = cases.current(), max(cases.current_since(), self._daemon_started)
        if arrival.earliest is None:
            return "it was saved while the folder could not be seen"
        if case is None or case.state != "open":
            return "no case was open when it was saved"
        if arrival.earliest <= since:
            return "it was saved before the case or the station was started, by the folder's clock"
        written = (arrival.mtime_ns + CLOCK_GRAIN_NS) / 1e9
        if self._daemon_started < written < since and cases.follows_another():
            return "it was written during an earlier case"
        if sample is None or self._store.arrivals.seen_apart_from(sample, case.id):
            return SEEN_BEFORE if sample else "it could not be read"
        return case.id

    def check_settled(self) -> None:
        """Refuses while a picture is on its way that the ledger has not heard of."""
        arriving = self._camera.arriving()
        if self.sort_arrivals() or arriving:
            raise NoNewPicture("a picture is still arriving in the watched folder: try again in a moment")

    def claim(self, request: Request) -> Reply:
        """Answers `capture` with the picture that was just saved for this case, never with another."""
        case, reply = case_of(self._store, request), self._unclaimed
        field = self._store.fields.get(reply.field) if reply and reply.field else None
        if (
            reply is None
            or field is None
            or field.case_id != case.id
            or self._store.arrivals.count_due(case.id)
        ):
            raise NoNewPicture("no new picture is in the watched folder: save one, and it joins by itself")
        if request.mpp and request.mpp != field.mpp:
            self._store.fields.start_again(field, mpp=request.mpp)
        self._unclaimed = None
        return Reply(reply.text, case.name, field.id)

    def take_next(self) -> Reply | None:
        """Captures one file that is due. One that cannot be stored waits; an unreadable one is refused."""
        if (entry := self._store.arrivals.next_due()) is None:
            return None
        try:
            return self._take(entry, self._store.cases.by_id(entry.case_id or 0))
        except QueueFull:
            return None
        except (StationError, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else str(error)
            self._store.arrivals.hold(entry, reason or "it could not be read")
            return Reply(f"{entry.file.name} is waiting: {reason}", refused=True)

    def _take(self, entry: LedgerEntry, case: Case) -> Reply:
        path, store = entry.file, self._store
        self._intake.check_room(case)
        data = read_file_bytes(path)
        try:
            if ((now := path.stat()).st_size, now.st_mtime_ns) != (entry.size, entry.mtime_ns):
                raise StationError(f"{path.name} was overwritten before it could be taken")
            frame = decode_picture(data, path.name)
        except StationError as error:
            store.arrivals.settle(entry, "refused")
            return Reply(str(error), refused=True)
        if entry.state == "due" and store.fields.in_another_case(digest(data), case):
            raise StationError("the same picture is in another case")
        candidate = self._intake.examine(case, self._calibrator.shot(frame, path.name))
        request, picture = unasked_capture(case, "watched folder"), store.pictures.put(data)
        request.named = True  # it was bound to this case on arrival

        def add() -> Reply:
            store.arrivals.settle(entry, "taken")
            return self._intake.add(request, candidate, picture)

        self._unclaimed = store.journal.once(request, add)
        return self._unclaimed


def take_waiting(store: Store, request: Request) -> Reply:
    """One at a time, since those that wait may be of several patients."""
    case, waiting = case_of(store, request), store.arrivals.waiting(2)
    if not waiting:
        raise StationError("no picture is waiting")
    if waiting[1:] and not request.value:
        count = store.arrivals.count_waiting()
        raise StationError(f"{count:,} pictures are waiting: choose one by its number in `station waiting`")
    entry = store.arrivals.one_waiting(number_in(request)) if request.value else waiting[0]
    store.arrivals.give(entry, case.id)
    return Reply(f"Adding waiting picture {entry.id}", case.name)


def dismiss_waiting(store: Store, request: Request) -> Reply:
    if request.value:
        store.arrivals.settle(store.arrivals.one_waiting(number_in(request)), "refused")
    count = 1 if request.value else store.arrivals.dismiss_all()
    return Reply(f"{counted(count, 'waiting picture')} dismissed, and left in the folder")


def _sampled(path: Path, size: int) -> bytes | None:
    try:
        return fingerprint(path, size)
    except OSError:
        return None
