"""The case's cells, class by class, the rarest first."""

from collections import defaultdict
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size

from station.store.store import Store
from station.workflows.assessment import ObjectResult
from tui.dashboard.case_state import Shown
from tui.dashboard.theme import BLANK, MUTED, SELECTED, class_colour, line, spread
from tui.dashboard.widgets.case_part import CasePart
from tui.dashboard.widgets.tiles import Tile, TileRow

PITCH, ROW_HEIGHT = 10, 6
MOST_ROWS = 8


class Row(NamedTuple):
    heading: Content
    tiles: list[Tile]


class Gallery(CasePart[tuple[int, list[Row]]]):
    def compose(self) -> ComposeResult:
        self._rows = [TileRow(self.graphics) for _ in range(MOST_ROWS)]
        self._followed: object = None  # the chosen cell that was last brought into sight
        yield from self._rows

    def load(self, store: Store, shown: Shown, size: Size) -> tuple[int, list[Row]]:
        by_class = defaultdict(list)
        for cell in shown.view.assessment.objects:
            by_class[cell.label].append(cell)
        across, down = max((size.width + 1) // PITCH, 1), _rows_in(size)
        ordered = sorted(by_class.values(), key=len)
        starts = [(cells, start) for cells in ordered for start in range(0, len(cells), across)]
        first, query = min(self.first, max(len(starts) - down, 0)), shown.view.case.query
        if (chosen := (query.field, query.object)) != self._followed:
            self._followed = chosen
            for at, (cells, start) in enumerate(starts):
                if any((cell.field, cell.object) == chosen for cell in cells[start : start + across]):
                    first = min(max(first, at - down + 1), at)
        rows = []
        for at, (cells, start) in enumerate(starts[first : first + down], first):
            label, part = cells[0].label, cells[start : start + across]
            extent = f"{start + 1}–{start + len(part)} of {len(cells)}" if len(cells) > across else len(cells)
            title = line((label, f"bold {class_colour(label, shown.classes)}"), (f"  {extent}", MUTED))
            more = (
                "↑ more" if 0 < first == at else "↓ more" if first + down - 1 == at < len(starts) - 1 else ""
            )
            tiles = [self._tile(store, shown, cell) for cell in part]
            rows.append(Row(spread(title, (more, MUTED), size.width), tiles))
        return first, rows

    def _tile(self, store: Store, shown: Shown, cell: ObjectResult) -> Tile:
        field = next((each for each in shown.view.fields if each.id == cell.field), None)
        query = shown.view.case.query
        if field is None:  # undone since the assessment
            return Tile(None, [BLANK])
        words = f"{field.number}.{cell.object}" + cell.by_person * " ✎"
        chosen = (cell.field, cell.object) == (query.field, query.object)
        caption = line((f"▶ {words} ", SELECTED) if chosen else (words, MUTED))
        return Tile(self.loader.own_tile(store, field, cell.object), [caption], (cell.field, cell.object))

    def show(self, loaded: tuple[int, list[Row]] | None) -> None:
        self.first, rows = loaded or (0, [])
        for at, widget in enumerate(self._rows):
            widget.display = at < _rows_in(self.size)
            heading, tiles = rows[at] if at < len(rows) else Row(BLANK, [])
            widget.show(tiles, PITCH, heading)


def _rows_in(size: Size) -> int:
    return min(max(size.height // ROW_HEIGHT, 1), MOST_ROWS)
