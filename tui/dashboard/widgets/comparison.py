"""The chosen field or cell beside one similar reference, at one scale and with one zoom."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.geometry import Size

from station.bus.commands import Command
from station.errors import StationError
from station.imaging.region import Region
from station.record.case_record import CaseRecord
from station.record.wording import with_unit
from station.store.store import Store
from station.support.text import capitalised, scale_text
from station.workflows.protocol import Measurements
from tui.dashboard.overlays import Point, Scene, Viewport, middle, paint_scene
from tui.dashboard.stored_pictures import densest
from tui.dashboard.theme import BACKGROUND, MUTED, fitted, joined, line, spread, warning
from tui.dashboard.widgets.case_tab import Hints, LoadingTab
from tui.dashboard.widgets.field_view import next_zoom
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import Graphics, picture_for
from tui.dashboard.widgets.similar import caption, queried, switches_line, votes_line

VALUES_SHOWN = 3
CELL_SPAN = 1.6  # of the larger cell's longer side
FIELD_SPAN = 320  # pixels: any more, and a terminal shows nothing of a nucleus


class Half(NamedTuple):
    title: Content
    scene: Scene
    mpp: float | None
    centre: Point
    span: float  # how much of it is worth showing, in its own pixels
    values: list[tuple[str, str]]


class Comparison(LoadingTab[int, list[Half] | str]):
    TITLE = "Similar"
    place = 0  # among the neighbours

    def compose(self) -> ComposeResult:
        self._halves: list[Half] = []
        self._absence, self._zoom = "", 1
        self._sides = [Side(self.graphics), Side(self.graphics)]
        self._footer = Panel(self._footer_lines, id="comparison-footer")
        yield Horizontal(*self._sides)
        yield self._footer

    def hints(self, record: CaseRecord) -> Hints:
        return [("←→", "reference"), ("+ -", "zoom both"), ("similar", "search afresh")]

    def aim(self, command: Command) -> Mapping[str, Any]:
        record = self.session.record
        field, cell = queried(record) if record else (None, None)
        return (
            {"field": field.id, "object": cell}
            if command.target == "object" and field and cell
            else super().aim(command)
        )

    def step_across(self, steps: int) -> None:
        if (record := self.session.record) and record.similar.neighbours:
            self.place = (self.place + steps) % len(record.similar.neighbours)

    def step_down(self, steps: int) -> None:
        self.step_across(steps)
        self.redraw()

    def step_zoom(self, steps: int) -> None:
        self._zoom = next_zoom(self._zoom, steps)
        self._paint()

    def view(self, record: CaseRecord) -> int:
        return min(self.place, len(record.similar.neighbours) - 1)

    def load(self, store: Store, record: CaseRecord, size: Size, view: int) -> list[Half] | str:
        (field, cell), neighbours = queried(record), record.similar.neighbours
        if not (field and neighbours):
            return f"no similar reference: {record.similar.reason or 'the field was removed'}"
        try:
            reference = self.loader.reference(store, record, neighbours[view])
        except StationError as error:
            return str(error)
        if isinstance(scene := self.loader.scene(store, record, field), str):
            return scene
        if reference is None:
            return "that reference has left the library"
        found = self.loader.objects(store, record, field)
        own, ids = found.measurements if found else None, found.measurements.ids.tolist() if found else []
        name = f"This case, field {field.number}" + ("" if cell is None else f", {record.noun[0]} {cell}")
        label, distance = caption(record, neighbours[view])
        title = joined([f"{view + 1} of {len(neighbours)}", label, line(("distance ", MUTED), distance)])
        theirs = Scene(reference.rgb, reference.rgb.shape[1], reference.rgb.shape[0])
        bare = Scene(scene.rgb, scene.width, scene.height)  # like with like: references keep no outlines
        return [
            _half(line((name, "bold")), bare, field.mpp, own, ids.index(cell) if cell in ids else None),
            _half(title, theirs, reference.mpp, reference.measurements, reference.row),
        ]

    def show(self, loaded: list[Half] | str | None) -> None:
        if loaded is None:
            self.place = 0
        self._halves, self._absence = (loaded, "") if isinstance(loaded, list) else ([], loaded or "")
        self._paint()

    def _paint(self) -> None:
        halves = self._halves
        known = all(each.mpp for each in halves)
        spans = [each.span * (each.mpp or 1) for each in halves]
        for at, side in enumerate(self._sides):
            side.display = bool(halves)
            if halves:
                half = halves[at]
                side.show(half, (max(spans) / (half.mpp or 1) if known else half.span) / self._zoom)
        self._footer.redraw()

    def _footer_lines(self, width: int) -> list[Content]:
        if (record := self.session.record) is None or not self._halves:
            return [line((capitalised(self._absence), MUTED))]
        if not all(each.mpp for each in self._halves):
            return [warning("a scale is unknown, so sizes cannot be compared"), switches_line(record)]
        return [spread(votes_line(record), ("both at one scale", MUTED), width), switches_line(record)]


class Side(Vertical):
    def __init__(self, graphics: Graphics | None) -> None:
        super().__init__()
        self._half: Half | None = None
        self._bar = ""
        self._picture, self._coarse = picture_for(graphics), graphics is None
        self._title = Panel(
            lambda width: [fitted(self._half.title, width)] if self._half else [], classes="heading"
        )
        self._values = Panel(self._value_lines, classes="values")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._picture, self._values)

    def show(self, half: Half, span: float) -> None:
        """`span` pixels of the picture fill the shorter side of the room."""
        bar_um = _round_below(span * half.mpp / 3) if half.mpp else None

        def painter(width: int, height: int) -> np.ndarray:
            scene, scale = half.scene, min(width, height) / span
            zoom = scale / min(width / scene.width, height / scene.height)
            view = Viewport.of(scene, width, height, zoom, half.centre)
            canvas = paint_scene(scene, view, width, height, self._coarse)
            if bar_um and half.mpp:
                start, end = (8, height - 12), (7 + round(bar_um / half.mpp * scale), height - 9)
                cv2.rectangle(canvas, (4, height - 16), (end[0] + 4, height - 5), BACKGROUND, cv2.FILLED)
                cv2.rectangle(canvas, start, end, (255, 255, 255), cv2.FILLED)
            return canvas

        self._half, self._bar = half, f"bar {bar_um:g} µm" if bar_um else scale_text(None)
        self._picture.paint(painter)
        self._title.redraw()
        self._values.redraw()

    def _value_lines(self, width: int) -> list[Content]:
        rows = self._half.values if self._half else []
        return [line((self._bar, MUTED)), *(spread((name, MUTED), value, width) for name, value in rows)]


def _half(
    title: Content, scene: Scene, mpp: float | None, found: Measurements | None, row: int | None
) -> Half:
    """Of one object; or of the picture's densest part, with the medians of all its objects."""
    if found and row is not None:
        box = Region(*found.boxes[row].tolist())
        centre, span, values = (
            middle(box),
            CELL_SPAN * max(box.width, box.height),
            found.values[row : row + 1],
        )
    else:
        x, y = np.array(middle(densest(scene.rgb))) * scene.width / scene.rgb.shape[1]
        centre, span = (x, y), min(FIELD_SPAN, scene.width, scene.height)
        values = found.values if found else np.empty(0)
    columns = [
        (at, each)
        for at, each in enumerate(found.columns if found else ())
        if each.shown and not each.categories
    ]
    rows = [
        (
            capitalised(each.label) + ", median of all" * (row is None),
            with_unit(float(np.median(values[:, at])), each.unit(mpp)),
        )
        for at, each in columns[: VALUES_SHOWN if len(values) else 0]
    ]
    return Half(title, scene, mpp, centre, span, rows)


def _round_below(length: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** np.floor(np.log10(length))
    return float(max(step * power for step in (1, 2, 5) if step * power <= length))
