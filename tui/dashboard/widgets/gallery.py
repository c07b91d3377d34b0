"""The case's objects by class and in the workflow's galleries, all at one scale, for review."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.geometry import Size

from station.bus.commands import COMMANDS, Command
from station.bus.messages import Request
from station.record.case_record import CaseRecord, ExhibitLine
from station.store.store import Store
from tui.dashboard.keys import hint
from tui.dashboard.overlays import CHOSEN, PICKED
from tui.dashboard.theme import (
    BAD,
    BLANK,
    GOOD,
    MUTED,
    SELECTED,
    WARNING,
    clickable,
    flowed,
    joined,
    line,
)
from tui.dashboard.widgets.case_tab import Hints, LoadingTab
from tui.dashboard.widgets.fields import object_line
from tui.dashboard.widgets.gallery_cursor import Cell, Cursor
from tui.dashboard.widgets.gallery_layout import Place, Spot, headings, lay_out, sections_of
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.result import ResultBox
from tui.dashboard.widgets.tiles import Tile, TileRow

TILE_SIZES = ((9, 6), (11, 7), (15, 9), (23, 13))  # columns and rows, with the gap, heading and caption
MOST_ROWS, FOOTER_ROWS = 8, 2
MARGIN, SCALE_STEP = 1.2, 1.2


class View(NamedTuple):
    rows: list[list[Place]]
    cursor: Spot | None
    selected: frozenset[Cell]
    pitch: int


class Gallery(LoadingTab[View, list[tuple[Content, list[Tile]]]]):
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
        keys = self.session.record.class_keys if self.session.record and self.cursor.selected else {}
        return next(
            (partial(self.run, "reclassify", value=name) for name, key in keys.items() if key == character),
            None,
        )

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

    def load(
        self, store: Store, record: CaseRecord, size: Size, view: View
    ) -> list[tuple[Content, list[Tile]]]:
        fields, side = {each.id: each for each in record.fields}, self._common_side(store, record)
        rows = []
        for row in view.rows:
            tiles = [Tile(None, [BLANK])] * (row[-1].column + 1 if row else 0)
            for place in row:
                if field := fields.get(place.object.field):  # or else it was undone since the assessment
                    rgb = self.loader.own_tile(store, field, place.object.id, side / (field.mpp or 1))
                    frame = (
                        PICKED
                        if place.cell in view.selected
                        else CHOSEN
                        if place.spot == view.cursor
                        else None
                    )
                    tiles[place.column] = Tile(rgb, [_caption(place, field.number, view)], frame)
            rows.append((headings(record, row, view.pitch), tiles))
        return rows

    def _common_side(self, store: Store, record: CaseRecord) -> float:
        """Room for all but a giant, in µm where the scale is known. It moves in steps, to reuse tiles."""
        fields = {each.id: each for each in record.fields}
        sides = [
            max(box.width, box.height) * (field.mpp or 1)
            for section in sections_of(record)
            for each in section.objects
            if (field := fields.get(each.field)) and (box := self.loader.box(store, field, each.id))
        ]
        side = MARGIN * min(max(sides), 2.5 * float(np.median(sides))) if sides else 1
        return float(SCALE_STEP ** np.ceil(np.log(side) / np.log(SCALE_STEP)))

    def show(self, loaded: list[tuple[Content, list[Tile]]] | None) -> None:
        if loaded is None:
            self.cursor.reset()
        (pitch, height), rows = TILE_SIZES[self._tile_size], loaded or []
        for at, widget in enumerate(self._rows):
            widget.display = at < len(rows)
            widget.styles.height = min(height, max(self.size.height - FOOTER_ROWS, 3))
            heading, tiles = rows[at] if at < len(rows) else (BLANK, [])
            widget.show(tiles, pitch, heading)

    def _footer_lines(self, width: int) -> list[Content]:
        if (record := self.session.record) is None or (here := self.cursor.place) is None:
            return []
        if self.cursor.selected:
            keys = (
                clickable(hint(key, name), f"focused.classify({at})")
                for at, (name, key) in enumerate(record.class_keys.items())
            )
            return flowed(
                [(f" {len(self.cursor.selected)} selected ", SELECTED), *keys, hint("Esc", "none")], width
            )
        place = f"row {here.row + 1} of {self.cursor.places[-1].row + 1}"
        return [joined([object_line(record, here.object), (place, MUTED)])]


def _caption(place: Place, field_number: int, view: View) -> Content:
    found, here = place.object, place.spot == view.cursor
    if (answer := found.marks.get(place.section.mark or "")) is not None:
        sign = ("✔", GOOD) if answer else ("✘", BAD)
    elif found.review:
        sign = "▲", WARNING
    elif found.decided_by == "person":
        sign = ("✎" if found.changed_from else "✔"), GOOD
    else:
        sign = "", MUTED
    words = (found.caption if isinstance(found, ExhibitLine) else "") or f"{field_number}.{found.id}"
    start = "●" * (place.cell in view.selected) + "▶" * here
    if len(words) > (room := view.pitch - 1 - len(sign[0] + start)):
        words = words.split()[-1][-room:]  # the figure; the footer has the whole caption
    return line(sign, (start + words, SELECTED if start else MUTED))
