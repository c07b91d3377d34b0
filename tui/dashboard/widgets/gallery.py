"""The case's objects by class and in the workflow's galleries, all at one scale, for review."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.geometry import Size

from station.bus.commands import COMMANDS, Command
from station.bus.messages import Request
from station.record.case_record import CaseRecord
from station.store.store import Store
from tui.dashboard.keys import hint, key_of
from tui.dashboard.theme import (
    BLANK,
    MUTED,
    SELECTED,
    clickable,
    flowed,
    joined,
)
from tui.dashboard.widgets.case_tab import Hints, LoadingTab
from tui.dashboard.widgets.fields import object_line
from tui.dashboard.widgets.gallery_cursor import Cursor
from tui.dashboard.widgets.gallery_layout import lay_out, sections_of
from tui.dashboard.widgets.gallery_tiles import Rows, View, load_rows
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.result import ResultBox
from tui.dashboard.widgets.tiles import TileRow

TILE_SIZES = ((9, 6), (11, 7), (15, 9), (23, 13))  # columns and rows, with the gap, heading and caption
MOST_ROWS, FOOTER_ROWS = 8, 2


class Gallery(LoadingTab[View, Rows]):
    TITLE = "Gallery"

    def compose(self) -> ComposeResult:
        self._rows = [TileRow(self.graphics) for _ in range(MOST_ROWS)]
        self._footer = Panel(self._footer_lines, id="gallery-footer")
        self.cursor = Cursor(lambda field, number: self.run("cell", field=field, object=number))
        self._tile_size, self._first_row = 1, 0
        self._area = Container(*self._rows, self._footer)
        yield self._area
        yield ResultBox(self.session, classes="side")

    def offered(self, record: CaseRecord) -> bool:
        return bool(sections_of(record))

    def hints(self, record: CaseRecord) -> Hints:
        if record.signings or (here := self.cursor.place) is None:
            return [("←→", "step"), ("+ -", "size")]
        if here.section.mark:
            own = [("mark", f"a {here.section.mark}"), ("unmark", "not one")]
        elif here.section.label:
            own = [("accept", "accept"), ("*", "whole class"), ("next_doubtful", "doubtful")]
        else:
            own = []
        classing = [("Enter", "select"), ("reclassify", "class")]
        return [*own, *classing, ("exclude", "exclude"), ("+ -", "size")]

    def aim(self, command: Command) -> Mapping[str, Any]:
        if (here := self.cursor.place) is None or command.target not in ("field", "object"):
            return {}
        aimed: dict[str, Any] = {"field": here.object.field}
        if command.target == "object" or command.name == "similar":
            aimed["object"] = here.object.id
        if command.target == "object":
            places = self.cursor.targets
            aimed["objects"] = [each.cell for each in places]
            if command.name == "accept" and len(types := {each.object.type for each in places}) == 1:
                aimed["value"] = types.pop()  # the class on screen outranks a newer model's
            if command.name in ("mark", "unmark"):
                aimed["value"] = here.section.mark
        return aimed

    def sent(self, request: Request) -> None:
        if COMMANDS[request.name].target == "object":
            self.cursor.pass_over(set(request.objects))
            self.redraw()

    def claims(self, character: str | None) -> Callable[[], None] | None:
        """While something is selected, a class's key moves it there."""
        name = self._class_keys().get(character or "") if self.cursor.selected else None
        return partial(self.run, "reclassify", value=name) if name else None

    def _class_keys(self) -> dict[str, str]:
        """Each key's class. None takes the key of a command that a selection is made for."""
        record, here = self.session.record, self.cursor.place
        kept = [
            "accept",
            "exclude",
            "reclassify",
            *(["mark", "unmark"] if here and here.section.mark else []),
        ]
        keys = record.class_keys if record else {}
        return {key: name for name, key in keys.items() if key not in map(key_of, kept)}

    def activate(self) -> None:
        self.cursor.toggle()

    def step_across(self, steps: int) -> None:
        self.cursor.step_across(steps)

    def step_down(self, steps: int) -> None:
        self.cursor.step_down(steps)
        self.redraw()

    def step_zoom(self, steps: int) -> None:
        self._tile_size = min(max(self._tile_size + steps, 0), len(TILE_SIZES) - 1)

    def on_tile_row_clicked(self, message: TileRow.Clicked) -> None:
        """A click goes to a tile. A second one selects it, and from then on one does."""
        if place := self.cursor.at(self._first_row + self._rows.index(message.row), message.place):
            again = place is self.cursor.place
            self.cursor.go_to(place)
            if again or self.cursor.selected:
                self.activate()
            self.redraw()

    def view(self, record: CaseRecord) -> View:
        (pitch, height), size = TILE_SIZES[self._tile_size], self._area.size
        down = min(max((size.height - FOOTER_ROWS) // height, 1), MOST_ROWS)
        places = lay_out(record, max((size.width + 1) // pitch, 1), pitch)
        self.cursor.follow(places, record.case.query)
        here, last = self.cursor.place, places[-1].row if places else 0
        row = here.row if here else 0
        self._first_row = first = max(min(max(self._first_row, row - down + 1), row, last - down + 1), 0)
        rows = [[each for each in places if each.row == at] for at in range(first, first + down)]
        self._footer.redraw()
        return View(rows, here.spot if here else None, frozenset(self.cursor.selected), pitch)

    def load(self, store: Store, record: CaseRecord, size: Size, view: View) -> Rows:
        return load_rows(store, self.loader, record, view)

    def show(self, loaded: Rows | None) -> None:
        if loaded is None:
            self.cursor.reset()
        (pitch, height), rows = TILE_SIZES[self._tile_size], loaded or []
        for at, widget in enumerate(self._rows):
            widget.display = at < len(rows)
            widget.styles.max_height = height
            heading, tiles = rows[at] if at < len(rows) else (BLANK, [])
            widget.show(tiles, pitch, heading)

    def _footer_lines(self, width: int) -> list[Content]:
        if (record := self.session.record) is None or (here := self.cursor.place) is None:
            return []
        if self.cursor.selected:
            keys = (
                clickable(hint(key, name), f"focused.classify({ord(key)})")
                for key, name in self._class_keys().items()
            )
            return flowed(
                [(f" {len(self.cursor.selected)} selected ", SELECTED), *keys, hint("Esc", "none")], width
            )
        place = f"row {here.row + 1} of {self.cursor.places[-1].row + 1}"
        return [joined([object_line(record, here.object), (place, MUTED)])]
