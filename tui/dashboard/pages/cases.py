"""Every case, newest first, with search and filters."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Input

from station.bus.commands import Command
from station.errors import StationError
from station.store.cases import Case
from station.store.store import Store
from station.support.text import MAX_NAME_LENGTH, counted, local_time
from station.workflows.registry import NAMES
from tui.dashboard.pages.page import Page
from tui.dashboard.theme import GOOD, MUTED, WARNING, Part, clickable, fitted, joined, line, tab
from tui.dashboard.widgets.panel import Box, Panel

STATES, WORKFLOWS = (None, "open", "signed"), (None, *NAMES)


class Search(NamedTuple):
    text: str = ""
    state: str | None = None
    workflow: str | None = None


class CasesPage(Page):
    """Only the rows in sight are read, so the last page is as quick as the first."""

    TITLE = "Cases"
    HINTS = (
        ("/", "search"),
        ("Enter", "look"),
        ("open_case", "open"),
        ("Tab", "state"),
        ("delete", "delete"),
        ("Shift+Tab", "workflow"),
        ("amend", "amend"),
        ("promote", "add to the library"),
        ("send_again", "send again"),
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search"),
        Binding("escape", "to_list", "Leave the search box"),
        Binding("enter", "look", "Look at the case"),
        Binding("down", "move(1)", "Move"),
        Binding("up", "move(-1)", "Move"),
        Binding("pagedown,right", "turn(1)", "Older cases"),
        Binding("pageup,left", "turn(-1)", "Newer cases"),
        Binding("tab", "filter('state', 1)", "All, open or signed cases"),
        Binding("shift+tab", "filter('workflow', 1)", "One workflow's cases"),
    ]

    class Picked(Message):
        def __init__(self, name: str) -> None:
            super().__init__()
            self.name = name

    def compose(self) -> ComposeResult:
        self._search = Search()
        self._starts: list[int | None] = [None]  # for this page and those before it, the id that precedes it
        self.cases: list[Case] = []
        self._more, self._cursor = False, 0
        self._box = Input(
            placeholder="/ id, patient, diagnosis or note", compact=True, max_length=MAX_NAME_LENGTH
        )
        self._table = Panel(self._rows, id="case-rows")
        self._frame = Box(self._table, id="case-list")
        filters = Panel(self._filters, id="filters")
        filters.styles.width = self._filters(0)[0].cell_length + 1
        yield HorizontalGroup(self._box, filters)
        yield self._frame

    def aim(self, command: Command) -> Mapping[str, str]:
        if command.target != "named case" and command.name != "open_case":
            return super().aim(command)
        if not self.cases:
            raise StationError("no case is under the cursor")
        return {"value" if command.name == "open_case" else "case": self.cases[self._cursor].name}

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        search, before, room = self._search, self._starts[-1], max(self.size.height - 4, 1)

        def find(store: Store) -> tuple[Search, int | None, list[Case], bool]:
            found = store.cases.search(*search, before, room + 1)
            return search, before, found[:room], len(found) > room

        self.session.reading.run(find, self._found)

    def _found(self, result: tuple[Search, int | None, list[Case], bool]) -> None:
        search, before, cases, more = result
        if (search, before) != (self._search, self._starts[-1]):
            return
        # The cursor stays on its case when a new one pushes the rows down.
        under = self.cases[self._cursor].id if 0 < self._cursor < len(self.cases) else None
        place = next((at for at, case in enumerate(cases) if case.id == under), self._cursor)
        self.cases, self._more, self._cursor = cases, more, max(min(place, len(cases) - 1), 0)
        paged = more or before is not None
        self._frame.entitle(
            "Cases, newest first", f"←→ page {len(self._starts)}" if paged else counted(len(cases), "case")
        )
        super().redraw()

    def _ask(self, search: Search) -> None:
        self._search, self._starts, self._cursor = search, [None], 0
        self.redraw()

    def on_input_changed(self, message: Input.Changed) -> None:
        self._ask(self._search._replace(text=message.value))

    def on_input_submitted(self) -> None:
        self.action_to_list()

    def action_search(self) -> None:
        self.screen.set_focus(self._box)

    def action_to_list(self) -> None:
        self.screen.set_focus(self)

    def action_filter(self, name: str, step: int) -> None:
        choices = STATES if name == "state" else WORKFLOWS
        choice = choices[(choices.index(getattr(self._search, name)) + step) % len(choices)]
        self._ask(
            self._search._replace(state=choice) if name == "state" else self._search._replace(workflow=choice)
        )

    def action_move(self, step: int) -> None:
        self.action_to_list()
        if 0 <= self._cursor + step < len(self.cases):
            self._cursor += step
            self._table.redraw()
        else:
            self.action_turn(step)

    def action_turn(self, step: int) -> None:
        if step > 0 and self._more:
            self._starts.append(self.cases[-1].id)
            self._cursor, self._more = 0, False
        elif step < 0 and len(self._starts) > 1:
            self._starts.pop()
            self._cursor = self.size.height
            self.cases = []
        self.redraw()

    def action_look(self, row: int | None = None) -> None:
        if (at := self._cursor if row is None else row) < len(self.cases):
            self._cursor = at
            self.post_message(self.Picked(self.cases[at].name))

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.action_move(-1)

    def _filters(self, _: int) -> list[Content]:
        def tabs(name: str, choices: tuple[str | None, ...]) -> Content:
            now = choices.index(getattr(self._search, name))
            return line(
                *(
                    tab(each or "all", at == now, f"focused.filter('{name}', {at - now})")
                    for at, each in enumerate(choices)
                )
            )

        return [joined([tabs("state", STATES), tabs("workflow", WORKFLOWS)], " │ ")]

    def _rows(self, width: int) -> list[Content]:
        if not self.cases:
            return [line(("No case matches" if any(self._search) else "There are no cases yet", MUTED))]
        wide = width >= 100
        share = (width - (42 if wide else 15)) // (4 if wide else 3)
        widths = {
            "Case": share + 3,
            "Started": 19 if wide else 12,
            "Suggestion": share - 1,
            "Diagnosis": share,
        }
        if wide:
            widths |= {"Patient": share, "Workflow": 9, "": 10}
        record = self.session.record
        lines = [line("  ", *(fitted((title, MUTED), size) for title, size in widths.items()))]
        for at, case in enumerate(self.cases):
            cells = _cells(case, wide, current=bool(record and record.current and record.case.id == case.id))
            row = line(
                *(
                    line(fitted(cell, size - 1), " ")
                    for cell, size in zip(cells, widths.values(), strict=False)
                )
            )
            row = line("▶ ", row).stylize_before("bold on $panel") if at == self._cursor else line("  ", row)
            lines.append(clickable(row.truncate(width), f"focused.look({at})"))
        return lines


def _cells(case: Case, wide: bool, current: bool) -> list[Part]:
    simulated = ("simulated", WARNING) if case.simulated else None
    name = line(
        ("sim ", WARNING) if simulated and not wide else None, case.name, (" ●", GOOD) if current else None
    )
    suggestion = ("updating…", MUTED) if case.stale else case.suggestion or case.headline or ("–", MUTED)
    diagnosis = (f"✔ {case.diagnosis}", GOOD) if case.diagnosis else ("not signed", MUTED)
    started = local_time(case.created)[: 16 if wide else 10]
    return [name, (started, MUTED), suggestion, diagnosis, case.patient, (case.workflow, MUTED), simulated]
