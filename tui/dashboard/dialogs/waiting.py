"""Which of the watched folder's waiting pictures is meant."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import OptionList, Static

from station.errors import StationError
from station.record.waiting import WaitingPicture, waiting_thumbnail
from station.store.store import Store
from station.support.text import capitalised
from tui.dashboard.dialogs.basic import Dialog
from tui.dashboard.keys import hints
from tui.dashboard.overlays import Scene
from tui.dashboard.session import Session
from tui.dashboard.theme import line
from tui.dashboard.widgets.field_view import FieldView
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import Graphics


class Waiting(Dialog[list[WaitingPicture]]):
    """Answers with one picture, or where `all_too` allows it with every one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
        Binding("enter", "one"),
        Binding("a", "all"),
    ]

    def __init__(
        self,
        title: str,
        about: Sequence[Content],
        pictures: list[WaitingPicture],
        all_too: bool,
        session: Session,
        graphics: Graphics | None,
    ) -> None:
        super().__init__(title, about)
        self._pictures, self._all_too, self._session = pictures, all_too, session
        self._list = OptionList(
            *(line((each.name, "bold")) + "\n" + line(f"  {each.saved}") for each in pictures), compact=True
        )
        self._list.can_focus, self._list.highlighted = False, 0
        self._view = FieldView(graphics)
        self._reason = Panel(lambda _: [line(capitalised(self._chosen.reason))], classes="reason")

    @property
    def _chosen(self) -> WaitingPicture:
        return self._pictures[self._list.highlighted or 0]

    def body(self) -> ComposeResult:
        yield Horizontal(self._list, self._view)
        yield self._reason
        keys = [("↑↓", "look"), ("Enter", "this one"), *[("a", "all")] * self._all_too, ("Esc", "cancel")]
        yield Static(hints(keys))

    def on_option_list_option_highlighted(self) -> None:
        number = self._chosen.number

        def load(store: Store) -> tuple[int, Scene | str]:
            try:
                rgb = waiting_thumbnail(store, number)
            except StationError as error:
                return number, str(error)
            return number, Scene(rgb, rgb.shape[1], rgb.shape[0])

        self._view.show("")  # never one picture beside another's name
        self._reason.redraw()
        self._session.pictures.run(load, self._loaded)

    def _loaded(self, result: tuple[int, Scene | str]) -> None:
        if self.is_active and result[0] == self._chosen.number:
            self._view.show(result[1])

    def action_move(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def action_one(self) -> None:
        self.answer([self._chosen])

    def action_all(self) -> None:
        if self._all_too:
            self.answer(self._pictures)
