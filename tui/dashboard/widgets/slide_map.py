"""A small map of the slide: what is covered, one layer, the chosen field, and where the view is now."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL.ImageColor import getrgb
from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size

from station.errors import StationError
from station.record.case_record import CaseRecord
from station.record.map_picture import MapPainter
from station.record.maps import Corners, LayerRecord, MapRecord, view_on_map
from station.slides.pose import ViewPlace
from station.store.store import Store
from station.support.text import capitalised
from tui.dashboard.overlays import CHOSEN, EXCLUDED, PICKED, STROKE, Scene, Viewport, paint_scene
from tui.dashboard.theme import BACKGROUND, MUTED, clickable, fitted, line, spread
from tui.dashboard.widgets.case_tab import LoadingTab
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import picture_for

SIDE = 512  # of the map as it is drawn, in pixels
MARGIN = 0.08  # of its longer side, so that a view just beyond it is seen
LAYER_OPACITY = 0.75


class Drawn(NamedTuple):
    chart: MapRecord
    corner: np.ndarray
    pitch: float  # map units a pixel
    rgb: np.ndarray

    def polygon(self, corners: Corners) -> np.ndarray:
        return np.rint((np.array(corners) - self.corner) / self.pitch).astype(np.int32)


class SlideMap(LoadingTab[tuple[int, int], Drawn | None]):
    def compose(self) -> ComposeResult:
        self._painter, self._picture = MapPainter(), picture_for(self.graphics)
        self._drawn: Drawn | None = None
        self._place: ViewPlace | None = None
        self._picked_map: int | None = None  # its id; None follows the view, or else the chosen field
        self._layer = 0  # counted from 1
        self._legend = Panel(self._legend_lines, classes="heading")
        yield self._picture
        yield self._legend

    def offered(self, record: CaseRecord) -> bool:
        """Single fields that do not touch make no map worth the room."""
        return any(each.fields[1:] for each in record.maps) or bool(view_on_map(record.maps, self._place))

    def chart(self, record: CaseRecord) -> MapRecord:
        now = view_on_map(record.maps, self._place)
        wanted = self._picked_map or (now[0] if now else None)
        holding = (each for each in record.maps if any(one.field == record.chosen for one in each.fields))
        return next((each for each in record.maps if each.id == wanted), None) or next(
            holding, record.maps[0]
        )

    def place_view(self, place: ViewPlace | None) -> None:
        if place != self._place:
            self._place = place
            self._paint()

    def next_layer(self) -> None:
        self._layer = (self._layer + 1) % (len(self.session.record.layers if self.session.record else ()) + 1)

    def next_map(self) -> None:
        """After the last, it follows the view again."""
        ids = [None, *(each.id for each in (self.session.record.maps if self.session.record else ()))]
        self._picked_map = (
            ids[(ids.index(self._picked_map) + 1) % len(ids)] if self._picked_map in ids else None
        )

    def view(self, record: CaseRecord) -> tuple[int, int]:
        return self.chart(record).id if record.maps else 0, self._layer

    def load(self, store: Store, record: CaseRecord, size: Size, view: tuple[int, int]) -> Drawn | None:
        if (chart := next((each for each in record.maps if each.id == view[0]), None)) is None:
            return None
        near, far = np.array(chart.bounds[:2]), np.array(chart.bounds[2:])
        margin = MARGIN * (far - near).max()
        corner, pitch = near - margin, ((far - near).max() + 2 * margin) / SIDE
        width, height = np.ceil((far + margin - corner) / pitch).astype(int).tolist()
        drawn = Drawn(chart, corner, pitch, np.full((height, width, 3), BACKGROUND, np.uint8))
        try:
            tissue = self._painter.paint(store, chart, record.fields, tuple(corner), pitch, (width, height))
        except StationError:  # a damaged picture: what is covered can still be shown
            tissue = None
        covered = np.zeros((height, width), np.uint8)
        for each in chart.fields:
            cv2.fillConvexPoly(covered, drawn.polygon(each.corners), 1)
        np.copyto(drawn.rgb, np.uint8(128) if tissue is None else tissue, where=covered[..., None] > 0)
        if layer := _layer(record, view[1]):
            tints = drawn.rgb.copy()
            for each in reversed(chart.fields):
                if colour := layer.colours.get(each.field):
                    cv2.fillConvexPoly(tints, drawn.polygon(each.corners), getrgb(colour))
            cv2.addWeighted(tints, LAYER_OPACITY, drawn.rgb, 1 - LAYER_OPACITY, 0, drawn.rgb)
        return drawn

    def show(self, loaded: Drawn | None) -> None:
        self._drawn = loaded
        self._paint()
        self._legend.redraw()

    def _paint(self) -> None:
        drawn, record = self._drawn, self.session.record
        if drawn is None or record is None:
            self._picture.paint(lambda width, height: np.full((height, width, 3), BACKGROUND, np.uint8))
            return
        corners, now = (
            {each.field: each.corners for each in drawn.chart.fields},
            view_on_map([drawn.chart], self._place),
        )
        frames = [
            (corners.get(record.worst_field or 0), EXCLUDED),
            (corners.get(record.chosen or 0), CHOSEN),
            (now[1] if now else None, PICKED),
        ]

        def painter(width: int, height: int) -> np.ndarray:
            view = Viewport.of(scene := _scene(drawn), width, height)
            canvas = paint_scene(scene, view, width, height, coarse=False)
            for frame, colour in frames:
                if frame:
                    points = np.rint(drawn.polygon(frame) * view.scale + view.offset).astype(np.int32)
                    cv2.polylines(canvas, [points], True, colour, STROKE)
            return canvas

        self._picture.paint(painter)

    def on_click(self, event: events.Click) -> None:
        (across, down), area = self._picture.cell, self._picture.region
        if (drawn := self._drawn) and event.screen_offset in area:
            view = Viewport.of(_scene(drawn), area.width * across, area.height * down)
            point = view.to_picture(
                (event.screen_x - area.x + 0.5) * across, (event.screen_y - area.y + 0.5) * down
            )
            depths = [
                (cv2.pointPolygonTest(drawn.polygon(each.corners), point, True), each.field)
                for each in drawn.chart.fields
            ]
            if (deepest := max(depths))[0] >= 0:
                self.run("field", field=deepest[1])

    def _legend_lines(self, width: int) -> list[Content]:
        if (record := self.session.record) is None or self._drawn is None:
            return []
        if layer := _layer(record, self._layer):
            ramp = line(f"{layer.least} ", *(("█", colour) for colour in layer.ramp[::2]), f" {layer.most}")
            return [clickable(spread(capitalised(layer.title), ramp, width), "focused.layer")]
        return [clickable(fitted((self._drawn.chart.summary, MUTED), width), "focused.layer")]


def _layer(record: CaseRecord, number: int) -> LayerRecord | None:
    return record.layers[number - 1] if 0 < number <= len(record.layers) else None


def _scene(drawn: Drawn) -> Scene:
    return Scene(drawn.rgb, drawn.rgb.shape[1], drawn.rgb.shape[0])
