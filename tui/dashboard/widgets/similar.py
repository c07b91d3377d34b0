"""The most similar confirmed cases or cells, their votes, and the attributes searched by."""

from collections import Counter

from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size

from station.store.store import Store
from station.support.text import number
from station.workflows.assessment import ATTRIBUTES, Neighbour
from tui.dashboard.case_state import Shown
from tui.dashboard.theme import KEY, MUTED, WARNING, class_colour, clickable, joined, line
from tui.dashboard.widgets.case_part import CasePart
from tui.dashboard.widgets.tiles import Tile, TileRow

ATTRIBUTE_KEYS = "67890"
PLACES = 9  # the case's own picture, then its eight neighbours
TWO_ROWS_FROM = 14


class Similar(CasePart[list[Tile]]):
    def compose(self) -> ComposeResult:
        self._rows = [TileRow(self.graphics), TileRow(self.graphics)]
        yield from self._rows

    def load(self, store: Store, shown: Shown, size: Size) -> list[Tile]:
        view, queried = shown.view, shown.view.assessment.queried
        field = next(
            (each for each in view.fields if queried and each.id == queried.field), view.chosen_field
        )
        if not (field and view.assessment.neighbours):
            return []
        cell = queried.object if queried else None
        name = "This case" if cell is None else f"This cell, {cell}"
        own = [line((name, "bold")), line((f"field {field.number}", MUTED))]
        return [
            Tile(self.loader.own_tile(store, field, cell), own),
            *(
                Tile(self.loader.neighbour_tile(store, view, each), _caption(shown, each))
                for each in view.assessment.neighbours[: PLACES - 1]
            ),
        ]

    def show(self, loaded: list[Tile] | None) -> None:
        tiles, both = loaded or [], self.size.height >= TWO_ROWS_FROM
        across = (PLACES + 1) // 2 if both else PLACES
        self._rows[1].display = both
        for at, row in enumerate(self._rows):
            row.show(tiles[at * across : (at + 1) * across], (self.size.width + 1) // across)


def _caption(shown: Shown, neighbour: Neighbour) -> list[Content]:
    style = "dim $muted" if shown.view.updating else class_colour(neighbour.label, shown.classes)
    return [
        line((neighbour.label, style)),
        line((number(neighbour.distance), MUTED), neighbour.votes * " ✔ vote"),
    ]


def votes_line(shown: Shown | None) -> Content:
    neighbours = shown.view.assessment.neighbours if shown else []
    if shown is None or not neighbours:
        return line(("none yet", MUTED))
    if shown.view.updating:
        return line(("◌ updating…", WARNING))
    voters = [each for each in neighbours if each.votes]
    counts = Counter(each.label for each in voters or neighbours).most_common()
    tallies = ((f"{count} {label}", class_colour(label, shown.classes)) for label, count in counts)
    return line(("votes: " * bool(voters), MUTED), joined(tallies, ", "))


def switches_line(shown: Shown | None) -> Content:
    """Only where the assessment answers a query."""
    if shown is None or (queried := shown.view.assessment.queried) is None:
        return line(("the densest part of each, nearest first, with its distance", MUTED))
    switches = (
        clickable(
            line(
                (key, KEY), (f" [x] {name}", "$foreground") if name in queried.attributes else f" [ ] {name}"
            ),
            f"focused.attribute('{name}')",
        )
        for key, name in zip(ATTRIBUTE_KEYS, ATTRIBUTES, strict=True)
    )
    return joined(switches, "  ")
