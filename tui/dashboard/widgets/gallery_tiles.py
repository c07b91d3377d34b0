"""The gallery's rows in sight, as pictures with captions."""

from typing import NamedTuple

import numpy as np
from textual.content import Content

from station.record.case_record import CaseRecord, ExhibitLine
from station.store.store import Store
from tui.dashboard.overlays import CHOSEN, PICKED
from tui.dashboard.stored_pictures import Loader
from tui.dashboard.theme import BAD, BLANK, GOOD, MUTED, SELECTED, WARNING, line
from tui.dashboard.widgets.gallery_cursor import Cell
from tui.dashboard.widgets.gallery_layout import Place, Spot, headings, sections_of
from tui.dashboard.widgets.tiles import Tile

MARGIN, SCALE_STEP = 1.2, 1.2
Rows = list[tuple[Content, list[Tile]]]  # each with its headings


class View(NamedTuple):
    rows: list[list[Place]]
    cursor: Spot | None
    selected: frozenset[Cell]
    pitch: int


def load_rows(store: Store, loader: Loader, record: CaseRecord, view: View) -> Rows:
    fields, side = {each.id: each for each in record.fields}, _common_side(store, loader, record)
    rows = []
    for row in view.rows:
        tiles = [Tile(None, [BLANK])] * (row[-1].column + 1 if row else 0)
        for place in row:
            if field := fields.get(place.object.field):  # or else it was undone since the assessment
                rgb = loader.own_tile(store, field, place.object.id, side / (field.mpp or 1))
                frame = (
                    PICKED if place.cell in view.selected else CHOSEN if place.spot == view.cursor else None
                )
                tiles[place.column] = Tile(rgb, [_caption(place, field.number, view)], frame)
        rows.append((headings(record, row, view.pitch), tiles))
    return rows


def _common_side(store: Store, loader: Loader, record: CaseRecord) -> float:
    """Room for all but a giant, in µm where the scale is known. It moves in steps, to reuse tiles."""
    fields = {each.id: each for each in record.fields}
    sides = [
        max(box.width, box.height) * (field.mpp or 1)
        for section in sections_of(record)
        for each in section.objects
        if (field := fields.get(each.field)) and (box := loader.box(store, field, each.id))
    ]
    side = MARGIN * min(max(sides), 2.5 * float(np.median(sides))) if sides else 1
    return float(SCALE_STEP ** np.ceil(np.log(side) / np.log(SCALE_STEP)))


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
