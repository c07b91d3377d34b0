"""What the Case page asks of its tabs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.geometry import Size

from station.bus.commands import Command
from station.errors import StationError
from station.record.case_record import CaseRecord
from station.store.store import Store
from tui.dashboard.session import Session
from tui.dashboard.stored_pictures import Loader
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import Graphics

T = TypeVar("T")
View = TypeVar("View")
Hints = list[tuple[str, str]]


class CaseTab(Container):
    TITLE: ClassVar[str]

    def __init__(
        self, session: Session, run: Callable[..., None], loader: Loader, graphics: Graphics | None
    ) -> None:
        super().__init__()
        self.session, self.run, self.loader, self.graphics = session, run, loader, graphics

    def offered(self, record: CaseRecord) -> bool:
        return True

    def hints(self, record: CaseRecord) -> Hints:
        return [("↑↓", "scroll")]

    def aim(self, command: Command) -> Mapping[str, Any]:
        """A tab that shows the chosen field and object lets keys edit them."""
        if command.target in ("field", "object") and command.undone_by:
            raise StationError("what that key edits is not in sight: turn to the Fields or the Gallery tab")
        return {}

    def redraw(self) -> None:
        """Something in the session has changed."""

    def step_down(self, steps: int) -> None:
        self.scroll_relative(y=2 * steps, animate=False)

    def step_across(self, steps: int) -> None:
        """The left and right arrows."""

    def step_zoom(self, steps: int) -> None:
        """Plus and minus."""

    def activate(self) -> None:
        """Enter."""


class TextTab(CaseTab):
    def compose(self) -> ComposeResult:
        yield Panel(lambda width: self.lines(self.session.record, width) if self.session.record else [])

    def lines(self, record: CaseRecord, width: int) -> Sequence[Content]:
        raise NotImplementedError


class LoadingTab(CaseTab, Generic[View, T]):
    """Needs something slow from the store.

    It loads only while it can be seen, and never shows one case's pictures under another's name.
    """

    _asked: object = None
    _case_id: int | None = None

    def view(self, record: CaseRecord) -> View:
        """What `load` needs to know of the tab's own state, such as how far it is scrolled."""
        raise NotImplementedError

    def load(self, store: Store, record: CaseRecord, size: Size, view: View) -> T:
        """Runs on the pictures' thread."""
        raise NotImplementedError

    def show(self, loaded: T | None) -> None:
        """None for another case, whose state starts afresh."""
        raise NotImplementedError

    def on_mouse_scroll_down(self) -> None:
        self.step_down(1)

    def on_mouse_scroll_up(self) -> None:
        self.step_down(-1)

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        record, size = self.session.record, self.size
        if (case_id := record.case.id if record else None) != self._case_id:
            self._case_id, self._asked = case_id, None
            self.show(None)
        if record and size.area and (asked := (record, size, self.view(record))) != self._asked:
            self._asked = asked
            self.session.pictures.run(lambda store: (case_id, self.load(store, *asked)), self._loaded)

    def _loaded(self, result: tuple[int | None, T]) -> None:
        if result[0] == self._case_id:
            self.show(result[1])
