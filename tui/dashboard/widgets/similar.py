"""A strip of the most similar confirmed cases or cells, their votes, and the attributes searched by."""

from collections import Counter

from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size
from textual.message import Message

from station.record.case_record import CaseRecord, FieldRecord
from station.store.store import Store
from station.support.text import capitalised, number
from station.workflows.assessment import Neighbour
from station.workflows.registry import declaration_of
from tui.dashboard.theme import BLANK, KEY, MUTED, classed, clickable, joined, line
from tui.dashboard.widgets.case_tab import LoadingTab
from tui.dashboard.widgets.tiles import Tile, TileRow

ATTRIBUTE_KEYS = "67890"
PITCH = 13


class SimilarStrip(LoadingTab[None, list[Tile]]):
    class Picked(Message):
        def __init__(self, neighbour: int) -> None:
            super().__init__()
            self.neighbour = neighbour

    def compose(self) -> ComposeResult:
        self._row = TileRow(self.graphics)
        yield self._row

    def view(self, record: CaseRecord) -> None:
        return None

    def load(self, store: Store, record: CaseRecord, size: Size, view: None) -> list[Tile]:
        field, cell = queried(record)
        if not (field and record.similar.neighbours):
            return []
        name = "This case" if cell is None else f"{capitalised(record.noun[0])} {cell}"
        own = [line((name, "bold")), line((f"field {field.number}", MUTED))]
        return [
            Tile(self.loader.own_tile(store, field, cell), own),
            *(
                Tile(self.loader.neighbour_tile(store, record, each), caption(record, each))
                for each in record.similar.neighbours[: max((size.width + 1) // PITCH - 1, 0)]
            ),
        ]

    def show(self, loaded: list[Tile] | None) -> None:
        self._row.show(loaded or [], PITCH)

    def on_tile_row_clicked(self, message: TileRow.Clicked) -> None:
        self.post_message(self.Picked(max(message.place - 1, 0)))


def queried(record: CaseRecord) -> tuple[FieldRecord | None, int | None]:
    """The field and the object that the neighbours are likes of."""
    if (query := record.similar.queried) is None:
        return record.chosen_field, None
    return next((each for each in record.fields if each.id == query.field), None), query.object


def caption(record: CaseRecord, neighbour: Neighbour) -> list[Content]:
    return [
        classed(neighbour.label, record.colours),
        line((number(neighbour.distance), MUTED), neighbour.votes * " ✔ vote"),
    ]


def votes_line(record: CaseRecord) -> Content:
    if not (neighbours := record.similar.neighbours):
        return line((record.similar.reason or "", MUTED))
    counts = Counter(each.label for each in neighbours if each.votes).most_common()
    return line(
        ("votes: " * bool(counts), MUTED), joined((f"{count} {label}" for label, count in counts), ", ")
    )


def switches_line(record: CaseRecord) -> Content:
    """Empty unless the workflow searches by attribute."""
    query, names = (
        record.similar.queried or record.case.query,
        declaration_of(record.case.workflow).attributes,
    )
    switches = (
        clickable(
            line((key, KEY), (f" [x] {name}", "$foreground") if name in query.attributes else f" [ ] {name}"),
            f"focused.attribute({at})",
        )
        for at, (key, name) in enumerate(zip(ATTRIBUTE_KEYS.ljust(len(names)), names, strict=False))
    )
    return joined(switches, "  ") if names else BLANK
