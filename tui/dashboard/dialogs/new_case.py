"""The question that starts a case."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, Static

from station.bus.commands import COMMANDS
from station.workflows.registry import NAMES
from tui.dashboard.dialogs.basic import Dialog
from tui.dashboard.keys import hints
from tui.dashboard.theme import MUTED, line, tab
from tui.dashboard.widgets.panel import Panel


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
        keys = [("Tab", "next box"), ("↑↓", "workflow"), ("Enter", "start"), ("Esc", "cancel")]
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
            self.answer((self._case.value, self._patient.value.strip() or None, NAMES[self._workflow]))
        else:
            self._case.focus()
