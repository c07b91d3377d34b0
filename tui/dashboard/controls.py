"""From a key or a click to a request, by the command table's policy."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from textual.widget import Widget
from textual.worker import Worker

from station.bus.commands import COMMANDS, Command
from station.bus.messages import Request
from station.errors import StationError
from station.record.case_record import CaseRecord
from station.record.reader import read_record
from tui.dashboard.keys import key_of
from tui.dashboard.questions import Cancelled, Questions, needs_asking
from tui.dashboard.session import Session
from tui.dashboard.widgets.picture import Graphics


class Aiming(Protocol):
    """The page that is showing."""

    def aim(self, command: Command) -> Mapping[str, Any]:
        """What it adds to a request, such as the case under its cursor. It may refuse the command."""

    def sent(self, request: Request) -> None:
        """The request has left, with every question answered."""


class Controls:
    def __init__(
        self, owner: Widget, session: Session, graphics: Graphics | None, page: Callable[[], Aiming]
    ) -> None:
        self._owner, self._session, self._page = owner, session, page
        self._questions = Questions(owner, session, graphics)
        self._asking: Worker | None = None

    @property
    def asking(self) -> bool:
        return bool(self._asking and not self._asking.is_finished)

    def run(self, name: str, **given: Any) -> None:
        """The case, cell and revision are those on screen now, however long the questions take."""
        record, command = self._session.record, COMMANDS[name]
        try:
            request = Request(name, **{**_on_screen(command, record), **self._page().aim(command), **given})
            if record and request.case not in (None, record.case.name):
                record = None
            _check(request, record)
        except StationError as refusal:
            self._session.refuse(str(refusal))
            return
        if needs_asking(request):
            self._asking = self._owner.run_worker(self._ask_then_send(request, record))
        else:
            self._send(request)

    def cancel(self) -> None:
        if self._asking:
            self._asking.cancel()

    def _send(self, request: Request) -> None:
        if request.name in ("new_case", "open_case"):
            self._session.pick(None)
        self._session.send(request)
        self._page().sent(request)

    async def _ask_then_send(self, request: Request, record: CaseRecord | None) -> None:
        try:
            if record is None and (name := request.case):  # a row of the list
                record = await self._session.read(lambda store: read_record(store, name))
                _check(request, record)
            await self._questions.complete(request, record)
        except StationError as refusal:
            self._session.refuse(str(refusal))
        except Cancelled:
            pass
        else:
            self._send(request)


def _on_screen(command: Command, record: CaseRecord | None) -> dict[str, Any]:
    if record is None or command.target == "station":
        return {}
    aimed: dict[str, Any] = {"case": record.case.name, "named": not record.current}
    if command.target in ("field", "object"):
        aimed["field"] = record.chosen
    if command.target == "object" or command.name == "similar":
        aimed["object"] = record.case.query.object
    if offer := {"undo": record.undo, "redo": record.redo}.get(command.name):
        aimed["step"] = offer.step
    return aimed


def _check(request: Request, record: CaseRecord | None) -> None:
    """Refuses what the daemon cannot know to be wrong, and what it would refuse only after the questions."""
    command = COMMANDS[request.name]
    if request.case is None and command.target != "station":
        raise StationError(f"no case is open: press {key_of('new_case')} or scan a barcode")
    if record is None or request.case is None:
        return
    name = record.case.name
    if command.owner == "capture" and not record.current:
        raise StationError(f"case {name} is not at the microscope: press {key_of('open_case')} to open it")
    if command.state == "open" != record.case.state:
        raise StationError(f"case {name} is signed: press {key_of('amend')} to amend it")
    if command.state == "signed" != record.case.state:
        raise StationError(f"case {name} is not signed yet")
    if command.name in ("undo", "redo") and request.step is None:
        raise StationError(f"there is nothing to {command.name}")
    if command.target == "object" and request.object is None and not request.objects:
        whole = f"; {key_of('exclude_field')} excludes the whole field" * (command.name == "exclude")
        raise StationError(f"choose a {record.noun[0]} first{whole}")
