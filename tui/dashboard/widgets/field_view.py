"""A field with its outlines, which can be zoomed, clicked and dragged over."""

import msgspec
import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Offset
from textual.message import Message

from station.imaging.outlines import Outlines
from station.imaging.region import Region
from station.support.text import capitalised
from tui.dashboard.overlays import Point, Scene, Viewport, paint_scene
from tui.dashboard.theme import MUTED, line
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import BlockPicture, Graphics, picture_for

ZOOMS = (1, 2, 4, 8)
ALL, GROUNDS, NONE = "", "only what the suggestion rests on is outlined", "no outlines"
CLICK_WITHIN = 1  # cells
LEAST_DRAG = {"confines": (5, 2), "adds": (2, 1)}  # in cells across and down: anything less is a slip


class FieldView(Container):
    class Clicked(Message):
        def __init__(self, field: int, object_id: int | None) -> None:
            super().__init__()
            self.field, self.object_id = field, object_id

    class Dragged(Message):
        def __init__(self, field: int, region: Region) -> None:
            super().__init__()
            self.field, self.region = field, region

    class Slipped(Message):
        pass

    class Zoomed(Message):
        pass

    def __init__(self, graphics: Graphics | None) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.zoom, self._outlined = 1, ALL
        self._centre: Point | None = None  # where the wheel zoomed in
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
        if (
            isinstance(scene, str)
            or not self.scene
            or (scene.field, scene.chosen) != (self.scene.field, self.scene.chosen)
        ):
            self._centre = None
        self.scene, self._absence = (None, scene) if isinstance(scene, str) else (scene, "")
        self._picture.display, self._instead.display = bool(self.scene), not self.scene
        self._instead.redraw()
        self._repaint()

    @property
    def remarks(self) -> list[str]:
        """How the view differs from the usual one."""
        return [f"zoom ×{self.zoom}" * (self.zoom > 1), self._outlined]

    def step_zoom(self, step: int) -> None:
        self.zoom = next_zoom(self.zoom, step)
        self._repaint()

    def switch_outlines(self) -> None:
        self._outlined = {ALL: GROUNDS if self._grounds() else NONE, GROUNDS: NONE, NONE: ALL}[self._outlined]
        self._repaint()

    def _grounds(self) -> set[int]:
        objects = self.scene.objects if self.scene else None
        return {each.id for each in (objects or {}).values() if each.grounds}

    def _repaint(self) -> None:
        if (scene := self.scene) is None:
            return
        if region := self._dragged_region():
            scene = msgspec.structs.replace(scene, region=region)
        drawn = scene
        if self._outlined != ALL and scene.outlines:
            kept = _only(scene.outlines, self._grounds()) if self._outlined == GROUNDS else None
            drawn = msgspec.structs.replace(scene, outlines=kept)

        def painter(width: int, height: int) -> np.ndarray:
            view = Viewport.of(scene, width, height, self.zoom, self._centre)
            return paint_scene(drawn, view, width, height, coarse=isinstance(self._picture, BlockPicture))

        self._picture.paint(painter, live=scene.field is None)

    def _in_picture(self, cell: Offset, across: float = 0.5) -> tuple[float, float]:
        """The point of the field under a screen cell: its centre, or with 0 and 1 its corners."""
        assert self.scene
        (width, height), area = self._picture.cell, self._picture.region
        view = Viewport.of(self.scene, area.width * width, area.height * height, self.zoom, self._centre)
        return view.to_picture((cell.x - area.x + across) * width, (cell.y - area.y + across) * height)

    def _dragged_region(self) -> Region | None:
        if not (self._drag and self.scene):
            return None
        first, last = Offset(*map(min, *self._drag)), Offset(*map(max, *self._drag))
        across, down = LEAST_DRAG[self.scene.rectangle]
        if last.x - first.x < across or last.y - first.y < down:
            return None
        (left, top), (right, bottom) = self._in_picture(first, 0), self._in_picture(last, 1)
        return Region(round(left), round(top), round(right - left), round(bottom - top))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        if self.scene and self.zoom < ZOOMS[-1]:
            self._centre = self._in_picture(event.screen_offset)
        self._wheel(event, 1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        event.stop()
        self.step_zoom(step)
        self.post_message(self.Zoomed())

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
        self._drag = start, end = self._drag[0], event.screen_offset
        if (scene := self.scene) and scene.field:
            if region := self._dragged_region():
                self.post_message(self.Dragged(scene.field, region))
            elif max(map(abs, end - start)) > CLICK_WITHIN:
                self.post_message(self.Slipped())
            else:
                (x, y), (_, edge) = self._in_picture(start), self._in_picture(start, 1)
                self.post_message(self.Clicked(scene.field, scene.object_at(x, y, edge - y)))
        self._drag = None
        self._repaint()


def next_zoom(zoom: int, step: int) -> int:
    return ZOOMS[min(max(ZOOMS.index(zoom) + step, 0), len(ZOOMS) - 1)]


def _only(outlines: Outlines, ids: set[int]) -> Outlines:
    kept, lengths = np.isin(outlines.ids, list(ids)), np.diff(outlines.starts)
    points = outlines.points[np.repeat(kept, lengths)]
    return Outlines(outlines.ids[kept], np.cumsum([0, *lengths[kept]]), points)
