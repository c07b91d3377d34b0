"""What the dashboard knows of the station, kept fresh by events with a slow poll behind them."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from station.bus.client import Client
from station.bus.commands import COMMANDS
from station.bus.messages import Event, Reply, Request, Status
from station.errors import StationError
from station.home import Home
from station.record.case_record import CaseRecord
from station.record.reader import read_record
from station.settings import Settings
from station.store.store import Store
from tui.dashboard.live_feed import IDLE_S, LiveFeed
from tui.dashboard.store_worker import Deliver, Errands

T = TypeVar("T")
POLL_S = 1.0
STOP_WITHIN_S = 1.0
REPLY_SHOWN_S, REFUSAL_SHOWN_S = 3.0, 8.0
READ_CHARACTERS_PER_S = 15
REMARKS_KEPT = 20
_SILENT = (
    "field",
    "cell",
    "move",
)  # the screen shows what they chose, and their reply would hide the one before


class Remark(NamedTuple):
    text: str
    refused: bool
    at: float  # time.time()

    @property
    def fresh(self) -> bool:
        shown_s = REFUSAL_SHOWN_S if self.refused else REPLY_SHOWN_S
        return time.time() - self.at < shown_s + len(self.text) / READ_CHARACTERS_PER_S


class Session:
    """Its attributes change on the interface's thread alone, and each change calls `changed`."""

    def __init__(self, home: Home, settings: Settings, deliver: Deliver, changed: Callable[[], None]) -> None:
        Store(home, settings).close()  # an unusable home is refused before the screen is taken
        self._database, self._inode = home.database, home.database.stat().st_ino
        self.settings = settings
        self.record: CaseRecord | None = None  # of the case on screen
        self.picked: str | None = None
        self.status: Status | None = None
        self.absence = ""  # why there is no status
        self.remark: Remark | None = None
        self.remarks: deque[Remark] = deque(maxlen=REMARKS_KEPT)
        self.latest: dict[str, Event] = {}  # by topic
        self._deliver, self._changed = deliver, changed
        self._client = Client(home, "dashboard")
        self._stopped = threading.Event()
        # A large picture holds up no search, and a silent voice service no capture.
        self._errands = [Errands(home, settings, deliver, self.refuse) for _ in range(5)]
        self.reading, self.pictures, self._commands, self._slow_commands, self._health = self._errands
        self.live = LiveFeed(self._client, deliver, self._stopped)
        self._threads = [each.thread for each in self._errands]
        self._threads += [threading.Thread(target=run, daemon=True) for run in (self._follow, self.live.run)]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()
        self.poll()

    def stop(self) -> None:
        self._stopped.set()
        for errands in self._errands:
            errands.stop()
        until = time.monotonic() + STOP_WITHIN_S
        for thread in self._threads:
            thread.join(max(until - time.monotonic(), 0))
        if not any(thread.is_alive() for thread in self._threads):
            self._client.close()

    @property
    def orphaned(self) -> bool:
        """Whether the database that the threads have open was set aside, as a restore does."""
        try:
            return self._database.stat().st_ino != self._inode
        except FileNotFoundError:
            return True

    def value(self, service: str, name: str) -> Any:
        """One of a service's health values, or None."""
        return self.status.of(service).values.get(name) if self.status else None

    def pick(self, name: str | None) -> None:
        """Shows that case without making it current; None goes back to the current one."""
        if name != self.picked:
            self.picked, self.record = name, None  # until it is read, no command can reach the other case
            self._read_case()
            self._changed()

    async def read(self, job: Callable[[Store], T]) -> T:
        """For a question that needs more than the case on screen."""
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def attempt(store: Store) -> Callable[[], None]:
            try:
                return partial(result.set_result, job(store))
            except StationError as error:
                return partial(result.set_exception, error)

        self.reading.run(attempt, lambda settle: None if result.cancelled() else settle(), only_newest=False)
        return await result

    def tell(self, text: str, refused: bool = False, unasked: bool = False) -> None:
        """News that nobody asked for does not push away a refusal that is still being read."""
        remark = Remark(text, refused, time.time())
        if not (self.remarks and self.remarks[-1].text == text):
            self.remarks.append(remark)
        if not (unasked and self.remark and self.remark.refused and self.remark.fresh):
            self.remark = remark
        self._changed()

    def refuse(self, text: str) -> None:
        self.tell(text, refused=True)

    def send(self, request: Request) -> None:
        request.moment = time.monotonic()
        slow = COMMANDS[request.name].owner in ("voice", "handoff")
        done = (lambda _: self._read_case()) if request.name in _SILENT else self._answered
        errands = self._slow_commands if slow else self._commands
        errands.run(lambda _: self._client.send(request), done, only_newest=False)

    def open_or_start(self, name: str) -> None:
        def job(store: Store) -> Reply:
            return self._client.send(
                Request("open_case" if store.cases.find(name) else "new_case", value=name)
            )

        self._commands.run(job, self._answered, only_newest=False)

    def poll(self) -> None:
        self._read_case()
        self._health.run(self._ask_status, self._status_read)

    def _answered(self, reply: Reply) -> None:
        self.tell(reply.text)
        self.poll()

    def _read_case(self) -> None:
        picked = self.picked
        self.reading.run(lambda store: (picked, _picked_or_current(store, picked)), self._case_read)

    def _case_read(self, result: tuple[str | None, CaseRecord | None]) -> None:
        picked, record = result
        if picked == self.picked and record != self.record:
            self.record = record
            self._changed()

    def _ask_status(self, _: Store) -> Status | str:
        try:
            return self._client.status()
        except StationError as error:
            return str(error)

    def _status_read(self, status: Status | str) -> None:
        self.status, self.absence = (None, status) if isinstance(status, str) else (status, "")
        self._changed()

    def _follow(self) -> None:
        for event in self._client.follow(idle_s=IDLE_S):
            if self._stopped.is_set():
                return
            if isinstance(event, Event) and self._matters(event):
                self._deliver(self._notice, event)

    def _matters(self, event: Event) -> bool:
        """After training, every open case is assessed again."""
        record = self.record
        return event.topic != "case.assessed" or record is None or event.case == record.case.name

    def _notice(self, event: Event) -> None:
        self.latest[event.topic] = event
        if event.topic.startswith(("voice.", "library.training")):
            self._changed()
            return
        if event.text and event.values.get("command") not in _SILENT:
            refused = event.topic == "field.failed" or bool(event.values.get("refused"))
            self.tell(event.text, refused, unasked=True)
        if event.topic in ("capture.changed", "library.trained", "handoff.changed"):
            self.poll()
        else:
            self._read_case()


def _picked_or_current(store: Store, picked: str | None) -> CaseRecord | None:
    with store.db.snapshot():
        case = (store.cases.find(picked) if picked else None) or store.cases.current()
        return read_record(store, case.name) if case else None
