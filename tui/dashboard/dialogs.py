"""Questions. Escape answers each with None."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from station.bus.commands import COMMANDS
from station.settings import DashboardSettings
from station.support.text import class_key, spelt_as
from station.workflows.registry import NAMES
from tui.dashboard.keys import hints, key_label
from tui.dashboard.theme import BLANK, KEY, MUTED, clickable, fitted, joined, line, tab
from tui.dashboard.widgets.panel import Panel

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, title: str, about: Sequence[Content] = ()) -> None:
        super().__init__()
        self._heading, self._about = title, list(about)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = line(self._heading)
            if self._about:
                yield Static(Content("\n").join(self._about), classes="about")
            yield from self.body()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.set_focus(next(iter(self.query(Input)), None))


class Ask(Dialog[str]):
    """A line of text. Typing narrows the choices, and what was typed is always one of them."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "move(1)"), Binding("up", "move(-1)")]

    def __init__(
        self,
        title: str,
        about: Sequence[Content],
        example: str,
        choices: Sequence[str] = (),
        text: str = "",
        optional: bool = False,
    ) -> None:
        super().__init__(title, about)
        self._choices, self._optional = choices, optional
        self._offered: list[str] = []
        self._box = Input(text, example, compact=True, select_on_focus=bool(choices))
        self._list = OptionList(compact=True)
        self._list.can_focus, self._list.display = False, bool(choices)

    def body(self) -> ComposeResult:
        yield self._box
        yield self._list
        choosing = [("↑↓", "choose")] if self._choices else []
        yield Static(hints([*choosing, ("enter", "accept"), ("esc", "cancel")]), classes="keys")

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self._box.value.strip()
        exact = spelt_as(typed, self._choices)
        begun = [each for each in self._choices if class_key(each).startswith(class_key(typed))]
        self._offered = list(dict.fromkeys([exact, *begun] if exact else [*begun, typed] if typed else begun))
        self._list.set_options(
            line(each, None if each in self._choices else ("  as typed", "italic")) for each in self._offered
        )
        self._list.highlighted = 0 if typed else None

    def action_move(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def on_input_submitted(self) -> None:
        if self._list.highlighted is not None:
            self.dismiss(self._offered[self._list.highlighted])
        elif self._optional:
            self.dismiss("")

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.dismiss(self._offered[message.option_index])


class Confirm(Dialog[bool]):
    """Enter does nothing here, so that one too many cannot sign or delete."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("n", "dismiss")]

    def __init__(self, title: str, about: Sequence[Content], verb: str, dangerous: bool = False) -> None:
        super().__init__(title, about)
        self._verb = verb
        self.set_class(dangerous, "dangerous")

    def body(self) -> ComposeResult:
        yes = clickable(hints([("y", f"yes, {self._verb}")]), "screen.dismiss(True)")
        yield Panel(lambda _: [joined([yes, clickable(hints([("n", "no")]), "screen.dismiss")], "    ")])


class NewCase(Dialog[tuple[str, str | None, str]]):
    """Answers with the id, the patient and the workflow."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "step(1)"),
        Binding("up", "step(-1)"),
        Binding("tab", "app.focus_next", priority=True),  # at once, or keys typed ahead would miss the box
    ]

    def __init__(self, workflow: str) -> None:
        super().__init__(COMMANDS["new_case"].title)
        self._workflow = NAMES.index(workflow)
        self._case = Input(placeholder="type or scan it", compact=True, classes="scannable")
        self._patient = Input(placeholder="optional", compact=True, classes="scannable")
        self._tabs = Panel(self._workflows)

    def body(self) -> ComposeResult:
        yield Static(line(("Case id", MUTED)))
        yield self._case
        yield Static(line(("Patient id, so that their other cases are not used as references", MUTED)))
        yield self._patient
        yield self._tabs
        keys = [("tab", "next box"), ("↑↓", "workflow"), ("enter", "start"), ("esc", "cancel")]
        yield Static(hints(keys), classes="keys")

    def _workflows(self, _: int) -> list[Content]:
        tabs = (
            tab(name, at == self._workflow, f"screen.step({at - self._workflow})")
            for at, name in enumerate(NAMES)
        )
        return [line(("Workflow  ", MUTED), *tabs)]

    def action_step(self, step: int) -> None:
        self._workflow = (self._workflow + step) % len(NAMES)
        self._tabs.redraw()

    def on_input_submitted(self) -> None:
        if self._case.value.strip():
            self.dismiss((self._case.value, self._patient.value.strip() or None, NAMES[self._workflow]))
        else:
            self._case.focus()


class KeyList(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss")]
    _COLUMN = 54

    def __init__(self, settings: DashboardSettings) -> None:
        super().__init__("Keys")
        self._keys = [(key_label(command.key), command.title) for command in COMMANDS.values()]
        self._keys += [
            (settings.capture_pedal, "Pedal: capture"),
            (settings.listen_pedal, "Pedal: push to talk"),
            ("1-5", "Go to a page"),
            ("tab", "Next tab or filter of the page"),
            ("+ -", "Zoom the picture"),
            ("shift+↓", "Scroll the suggestion"),
            ("t", "Outlines on or off"),
            ("6-0", "Switch an attribute of the search"),
            ("/", "Search the cases"),
            (":", "Command palette (also ctrl+p)"),
            ("q", "Quit; the station keeps running"),
        ]

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield Panel(self._lines)
        yield Static(hints([("↑↓", "scroll"), ("esc", "close")]), classes="keys")

    def _lines(self, width: int) -> list[Content]:
        cells = [line(fitted((key, KEY), 8), title) for key, title in self._keys if key]
        if width < 2 * self._COLUMN:
            return cells
        half = (len(cells) + 1) // 2
        pairs = zip(cells[:half], [*cells[half:], BLANK], strict=False)
        return [line(fitted(left, self._COLUMN), right) for left, right in pairs]
