"""A part of the Case page that needs something slow from the store."""

from typing import Generic, TypeVar

from textual.containers import Container
from textual.geometry import Size

from station.store.store import Store
from tui.dashboard.case_state import Shown
from tui.dashboard.session import Session
from tui.dashboard.stored_pictures import Loader
from tui.dashboard.widgets.picture import Graphics

T = TypeVar("T")


class CasePart(Container, Generic[T]):
    """Loads only while it can be seen, and never shows one case's pictures under another's name."""

    def __init__(self, session: Session, loader: Loader, graphics: Graphics | None) -> None:
        super().__init__()
        self.session, self.loader, self.graphics = session, loader, graphics
        self.first = 0  # how far it is scrolled, in its own steps
        self._asked: tuple[Shown | None, Size, int] | None = None
        self._case_id: int | None = None

    def load(self, store: Store, shown: Shown, size: Size) -> T:
        """Runs on the pictures' thread."""
        raise NotImplementedError

    def show(self, loaded: T | None) -> None:
        raise NotImplementedError

    def step(self, steps: int) -> None:
        self.first = max(self.first + steps, 0)
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.step(1)

    def on_mouse_scroll_up(self) -> None:
        self.step(-1)

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        shown, size = self.session.shown, self.size
        if (case_id := shown.view.case.id if shown else None) != self._case_id:
            self._case_id, self._asked, self.first = case_id, None, 0
            self.show(None)
        if shown and size.area and (shown, size, self.first) != self._asked:
            self._asked = shown, size, self.first
            self.session.pictures.run(lambda store: (case_id, self.load(store, shown, size)), self._loaded)

    def _loaded(self, result: tuple[int | None, T]) -> None:
        if result[0] == self._case_id:
            self.show(result[1])
