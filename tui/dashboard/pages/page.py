"""What the shell asks of a page."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.message import Message

from station.bus.commands import Command
from station.bus.messages import Request
from station.errors import StationError
from tui.dashboard.controls import Controls
from tui.dashboard.session import Session
from tui.dashboard.widgets.field_view import FieldView
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import Graphics
from tui.dashboard.widgets.result import ResultBox


class Page(Container, can_focus=True):
    TITLE: ClassVar[str]
    HINTS: ClassVar[Sequence[tuple[str, str]]] = ()  # a key or a command's name, and what it does

    class Rearranged(Message):
        """What the page shows has changed, and so may its hints."""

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

    def aim(self, command: Command) -> Mapping[str, Any]:
        """What this page adds to a command's request. One stray key must not edit what is out of sight."""
        if command.target in ("field", "object") or command.name in ("undo", "redo", "restore"):
            raise StationError("the case is not in sight: edit it on the Case page")
        return {}

    def sent(self, request: Request) -> None:
        """A command has left for the daemon."""

    def claims(self, character: str | None) -> Callable[[], None] | None:
        """What the key does for now, in place of its usual meaning."""
        return None


class ScrollingPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "roll(-2)", "Scroll"),
        Binding("down", "roll(2)", "Scroll"),
    ]

    def action_roll(self, rows: int) -> None:
        self.scroll_relative(y=rows, animate=False)


class PicturePage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "zoom(1)", "Zoom"),
        Binding("minus", "zoom(-1)", "Zoom"),
        Binding("t", "outlines", "Outlines: all, what the suggestion rests on, none"),
        Binding("shift+down", "roll(3)", "Scroll the result"),
        Binding("shift+up", "roll(-3)", "Scroll the result"),
    ]

    @property
    def field_view(self) -> FieldView:
        return self.query_one(FieldView)

    def action_roll(self, rows: int) -> None:
        for box in self.query(ResultBox):
            box.scroll_relative(y=rows, animate=False)

    def action_zoom(self, step: int) -> None:
        self.field_view.step_zoom(step)
        self.redraw()

    def action_outlines(self) -> None:
        self.field_view.switch_outlines()
        self.redraw()

    def on_field_view_clicked(self, message: FieldView.Clicked) -> None:
        if message.object_id is None:
            self.controls.run("field", field=message.field)
        else:
            self.controls.run("cell", field=message.field, object=message.object_id)

    def on_field_view_dragged(self, message: FieldView.Dragged) -> None:
        self.controls.run("region", field=message.field, value=str(message.region))

    def on_field_view_slipped(self) -> None:
        self.session.refuse("that drag was too small to be a rectangle: zoom in, or drag further")

    def on_field_view_zoomed(self) -> None:
        self.redraw()
