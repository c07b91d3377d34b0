"""A line of text, and a yes or no."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.events import Key
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from station.support.text import class_key, spelt_as
from tui.dashboard.keys import hints
from tui.dashboard.theme import clickable, flowed, line
from tui.dashboard.widgets.panel import Panel

T = TypeVar("T")
MOST_CHOICES_SHOWN = 7


class Dialog(ModalScreen[T]):
    """What it is `about` scrolls where the terminal is too short for it, and the rest stays in sight."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("pagedown,down", "roll(3)"),
        Binding("pageup,up", "roll(-3)"),
    ]

    def __init__(self, title: str, about: Sequence[Content] = ()) -> None:
        super().__init__()
        self._heading = title
        self._about = VerticalScroll(Static(Content("\n").join(about)), classes="about", can_focus=False)
        self._about.display = bool(about)
        self._answers = Vertical(classes="answers")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as self._frame:
            self._frame.border_title = line(self._heading)
            yield self._about
            with self._answers:
                yield from self.body()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def answer(self, result: T) -> None:
        """Only once: a second Enter may be on its way already, and must not close the next question."""
        if self.is_active:
            self.dismiss(result)

    async def action_dismiss(self, result: Any = None) -> None:
        self.answer(result)

    def on_mount(self) -> None:
        self.set_focus(next(iter(self.query(Input)), None))
        self.screen_layout_refresh_signal.subscribe(self, lambda _: self._share_height())

    def _share_height(self) -> None:
        room = max(self.size.height - self._answers.size.height - self._frame.gutter.height - 1, 1)
        self._about.styles.max_height = room
        more = "pagedown for more" if self._about.virtual_size.height > room else None
        if bool(more) != bool(self._frame.border_subtitle):
            self._frame.border_subtitle = more

    def action_roll(self, rows: int) -> None:
        self._about.scroll_relative(y=rows, animate=False)


class Ask(Dialog[str]):
    """Typing narrows the choices. Other text is offered too, marked with `others`, unless that is None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "move(1)"), Binding("up", "move(-1)")]

    def __init__(
        self,
        title: str,
        about: Sequence[Content],
        example: str,
        choices: Sequence[str] = (),
        *,
        text: str = "",
        optional: bool = False,
        others: str | None = "as typed",
        scannable: bool = False,
    ) -> None:
        super().__init__(title, about)
        self._choices, self._optional, self._others = choices, optional, others
        self._offered: list[str] = []
        self._typed: str | None = None  # what `_offered` answers
        self.box = Input(text, example, compact=True, select_on_focus=bool(choices) or scannable)
        self.box.set_class(scannable, "scannable")
        self._list = OptionList(compact=True)
        self._list.can_focus, self._list.display = False, bool(choices)
        self._list.styles.height = min(len(choices) + bool(others), MOST_CHOICES_SHOWN)

    def body(self) -> ComposeResult:
        yield self.box
        yield self._list
        choosing = [("↑↓", "choose")] if self._choices else []
        yield Static(hints([*choosing, ("Enter", "accept"), ("Esc", "cancel")]), classes="keys")

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        if (typed := self.box.value.strip()) == self._typed:
            return
        self._typed = typed
        exact = spelt_as(typed, self._choices)
        begun = [each for each in self._choices if class_key(each).startswith(class_key(typed))]
        own = [typed] if typed and self._others else []
        self._offered = list(dict.fromkeys([exact, *begun] if exact else begun + own))
        self._list.set_options(
            line(each, None if each in self._choices else (f"  {self._others}", "italic"))
            for each in self._offered
        )
        self._list.highlighted = 0 if typed and self._offered else None

    def action_move(self, step: int) -> None:
        self.on_input_changed()  # its message may still be behind this key
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def on_input_submitted(self) -> None:
        self.on_input_changed()
        if self._list.highlighted is not None:
            self.answer(self._offered[self._list.highlighted])
        elif self._optional:
            self.answer("")

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.answer(self._offered[message.option_index])


class Confirm(Dialog[bool]):
    """Enter does nothing here, so that one too many cannot sign or delete.

    `crux` is what the yes is to, and never scrolls. A yes that habit must not give takes another `key`.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("n", "dismiss")]

    def __init__(
        self, title: str, about: Sequence[Content], crux: Sequence[Content], yes: str = "yes", key: str = "y"
    ) -> None:
        super().__init__(title, about)
        self._crux, self._yes, self._key = crux, yes, key

    def body(self) -> ComposeResult:
        yes = clickable(hints([(self._key, self._yes)]), "screen.dismiss(True)")
        answers = [yes, clickable(hints([("n", "no")]), "screen.dismiss")]
        yield Static(Content("\n").join(self._crux))
        yield Panel(lambda width: flowed(answers, width), classes="keys")

    def on_key(self, event: Key) -> None:
        if event.character == self._key:
            self.answer(True)
