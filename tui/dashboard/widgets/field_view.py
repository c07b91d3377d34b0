"""A field with its outlines, which can be zoomed, clicked and dragged over."""

import msgspec
import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Offset
from textual.message import Message

from station.imaging.region import Region
from station.support.text import capitalised
from tui.dashboard.overlays import Scene, Viewport, paint_scene
from tui.dashboard.theme import MUTED, line
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import BlockPicture, Graphics, picture_for

ZOOMS = (1, 2, 4, 8)


class FieldView(Container):
    class Clicked(Message):
        def __init__(self, field: int, object_id: int | None) -> None:
            super().__init__()
            self.field, self.object_id = field, object_id

    class Dragged(Message):
        def __init__(self, field: int, region: Region) -> None:
            super().__init__()
            self.field, self.region = field, region

    def __init__(self, graphics: Graphics | None) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.zoom, self._outlined = 1, True
        self._picture = picture_for(graphics)
        self._picture.display = False
        self._absence = ""
        self._instead = Panel(lambda _: [line((capitalised(self._absence), MUTED))], classes="instead")
        self._drag: tuple[Offset, Offset] | None = None

    def compose(self) -> ComposeResult:
        yield self._picture
        yield self._instead

    def show(self, scene: Scene | str) -> None:
        """A scene, or the words that stand in for one."""
        if self.scene and isinstance(scene, str):
            self._picture.wipe()
        self.scene, self._absence = (None, scene) if isinstance(scene, str) else (scene, "")
        self._picture.display, self._instead.display = bool(self.scene), not self.scene
        self._instead.redraw()
        self._repaint()

    def step_zoom(self, step: int) -> None:
        self.zoom = ZOOMS[min(max(ZOOMS.index(self.zoom) + step, 0), len(ZOOMS) - 1)]
        self._repaint()

    def switch_outlines(self) -> None:
        self._outlined = not self._outlined
        self._repaint()

    def _repaint(self) -> None:
        if (scene := self.scene) is None:
            return
        if region := self._dragged_region():
            scene = msgspec.structs.replace(scene, region=region)

        def painter(width: int, height: int) -> np.ndarray:
            view = Viewport.of(scene, width, height, self.zoom)
            drawn = scene if self._outlined else msgspec.structs.replace(scene, outlines=None)
            return paint_scene(drawn, view, width, height, coarse=isinstance(self._picture, BlockPicture))

        self._picture.paint(painter, live=scene.field is None)

    def _in_picture(self, cell: Offset, across: float = 0.5) -> tuple[float, float]:
        """The point of the field under a screen cell: its centre, or with 0 and 1 its corners."""
        assert self.scene
        (width, height), area = self._picture.cell, self._picture.region
        view = Viewport.of(self.scene, area.width * width, area.height * height, self.zoom)
        return view.to_picture((cell.x - area.x + across) * width, (cell.y - area.y + across) * height)

    def _dragged_region(self) -> Region | None:
        """A slip of one cell is still a click."""
        if not (self._drag and self.scene):
            return None
        first, last = Offset(*map(min, *self._drag)), Offset(*map(max, *self._drag))
        if max(last - first) < 2:
            return None
        (left, top), (right, bottom) = self._in_picture(first, 0), self._in_picture(last, 1)
        return Region(round(left), round(top), round(right - left), round(bottom - top))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self.scene and self.scene.field and event.button == 1:
            self._drag = event.screen_offset, event.screen_offset
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._drag:
            self._drag = self._drag[0], event.screen_offset
            self._repaint()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if self._drag is None:
            return
        self.release_mouse()
        self._drag = start, _ = self._drag[0], event.screen_offset
        if (scene := self.scene) and scene.field:
            region = self._dragged_region()
            x, y = self._in_picture(start)
            _, edge = self._in_picture(start, 1)
            self.post_message(
                self.Dragged(scene.field, region)
                if region
                else self.Clicked(scene.field, scene.object_at(x, y, edge - y))
            )
        self._drag = None
        self._repaint()
