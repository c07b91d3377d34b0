"""What the shell asks of a page."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Container

from station.errors import StationError
from tui.dashboard.controls import Controls
from tui.dashboard.session import Session
from tui.dashboard.widgets.field_view import FieldView
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import Graphics
from tui.dashboard.widgets.suggestion import Suggestion


class Page(Container, can_focus=True):
    TITLE: ClassVar[str]
    HINTS: ClassVar[Sequence[tuple[str, str]]] = ()  # a key or a command's name, and what it does

    def __init__(self, session: Session, controls: Controls, graphics: Graphics | None) -> None:
        super().__init__()
        self.session, self.controls, self.graphics = session, controls, graphics

    def watch_has_focus(self, _: bool) -> None:
        """No style depends on focus, and restyling every part would double the cost of turning a page."""

    def enter(self) -> None:
        """The page has come into sight."""

    def leave(self) -> None:
        """Another page or a dialog has come over it."""

    def redraw(self) -> None:
        """Something in the session has changed; it does at least once a second."""
        for panel in self.query(Panel):
            panel.redraw()

    def hints(self) -> Sequence[tuple[str, str]]:
        return self.HINTS

    def aim(self, command: str) -> Mapping[str, Any]:
        """What this page adds to a command's request. One stray key must not edit what is out of sight."""
        if command in ("undo", "exclude", "include"):
            raise StationError("the case is not in sight: edit it on the Live or the Case page")
        return {}


class ScrollingPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "roll(2)"), Binding("up", "roll(-2)")]

    def action_roll(self, rows: int) -> None:
        self.scroll_relative(y=rows, animate=False)


class PicturePage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "zoom(1)"),
        Binding("minus", "zoom(-1)"),
        Binding("t", "outlines"),
        Binding("shift+down", "roll(3)"),
        Binding("shift+up", "roll(-3)"),
    ]

    @property
    def field_view(self) -> FieldView:
        return self.query_one(FieldView)

    def aim(self, command: str) -> Mapping[str, Any]:
        return {}

    def action_roll(self, rows: int) -> None:
        self.query_one(Suggestion).scroll_relative(y=rows, animate=False)

    def action_zoom(self, step: int) -> None:
        self.field_view.step_zoom(step)
        self.redraw()

    def action_outlines(self) -> None:
        self.field_view.switch_outlines()

    def on_field_view_clicked(self, message: FieldView.Clicked) -> None:
        if message.object_id is None:
            self.controls.run("field", field=message.field)
        else:
            self.controls.run("cell", field=message.field, object=message.object_id)

    def on_field_view_dragged(self, message: FieldView.Dragged) -> None:
        self.controls.run("region", field=message.field, value=str(message.region))
