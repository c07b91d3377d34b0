"""Stored pictures and measurements as the pages want them. All of it runs on the pictures' thread."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import cv2
import numpy as np

from station.casework.frames import load_frame
from station.errors import StationError
from station.imaging.region import Region
from station.imaging.resize import shrink
from station.record.case_record import CaseRecord, FieldRecord
from station.record.objects import FieldObjects, read_objects
from station.record.pictures import CROP_MARGIN, ReferenceView, reference_view
from station.store.store import Store
from station.workflows.assessment import Neighbour
from station.workflows.registry import declaration_of
from tui.dashboard.overlays import Scene, Viewport, middle, paint_scene

T = TypeVar("T")
FIELD_SIDE, TILE_SIDE = 2048, 192
DETAIL_SIDE = 112


class Recent:
    """The last few things that were slow to make."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = make()
        self._kept.move_to_end(key)
        if len(self._kept) > self._size:
            self._kept.popitem(last=False)
        return self._kept[key]


class Loader:
    def __init__(self) -> None:
        self._fields, self._references, self._tiles = Recent(4), Recent(4), Recent(300)
        self._boxes, self._objects = Recent(2000), Recent(4)

    def scene(self, store: Store, record: CaseRecord, field: FieldRecord) -> Scene | str:
        """The field with what became of its objects, or why it cannot be shown."""
        try:
            rgb, found = self._picture(store, field), self.objects(store, record, field)
        except StationError as error:
            return str(error)
        drawing, query = store.fields.drawing(field.id), record.case.query
        return Scene(
            rgb,
            field.width,
            field.height,
            drawing.outlines if drawing else None,
            {each.id: each for each in found.objects} if found else None,
            record.colours,
            query.object if query.field == field.id else None,
            field.region,
            field.id,
            field.added,
            declaration_of(record.case.workflow).rectangle,
        )

    def objects(self, store: Store, record: CaseRecord, field: FieldRecord) -> FieldObjects | None:
        """None too if the field has just been started again: a newer record is then on its way."""
        key = field.id, field.generation, field.state, record.case.assessed
        try:
            return self._objects.get(key, lambda: read_objects(store, record, field))
        except StationError:
            return None

    def box(self, store: Store, field: FieldRecord, object_id: int | None) -> Region | None:
        def boxes() -> dict[int, list[int]]:
            found = store.fields.measurements(field.id)
            return dict(zip(found.ids.tolist(), found.boxes.tolist(), strict=True)) if found else {}

        box = self._boxes.get((field.id, field.generation, field.state), boxes).get(object_id or 0)
        return Region(*box) if box else None

    def own_tile(
        self, store: Store, field: FieldRecord, object_id: int | None, side: float | None = None
    ) -> np.ndarray | None:
        """One object of the case, or with None the field. `side` is in the field's pixels."""

        def make() -> np.ndarray | None:
            rgb = self._picture(store, field)
            if object_id is None:
                return _detail(rgb)
            if (box := self.box(store, field, object_id)) is None:
                return None
            scale = TILE_SIDE / (side or max(box.width, box.height) * (1 + 2 * CROP_MARGIN))
            view = Viewport(scale, TILE_SIDE / 2 - scale * np.array(middle(box)))
            return paint_scene(Scene(rgb, field.width, field.height), view, TILE_SIDE, TILE_SIDE, False)

        return self._tile((field.id, field.generation, field.state, object_id, side), make)

    def reference(self, store: Store, record: CaseRecord, neighbour: Neighbour) -> ReferenceView | None:
        key = record.version, neighbour.field, neighbour.object
        return self._references.get(key, lambda: reference_view(store, record.version, neighbour))

    def neighbour_tile(self, store: Store, record: CaseRecord, neighbour: Neighbour) -> np.ndarray | None:
        def make() -> np.ndarray | None:
            if (view := reference_view(store, record.version, neighbour)) is None:
                return None
            return _detail(view.rgb) if neighbour.object is None else view.crop

        return self._tile((record.version, neighbour.field, neighbour.object), make)

    def _tile(self, key: Hashable, make: Callable[[], np.ndarray | None]) -> np.ndarray | None:
        try:
            return self._tiles.get(key, lambda: None if (rgb := make()) is None else shrink(rgb, TILE_SIDE))
        except StationError:  # a damaged picture leaves a gap in the row
            return None

    def _picture(self, store: Store, field: FieldRecord) -> np.ndarray:
        return self._fields.get(field.id, lambda: shrink(load_frame(store.pictures, field).rgb, FIELD_SIDE))


def densest(rgb: np.ndarray) -> Region:
    """The darkest small square: a whole field at the size of a tile would show no nucleus."""
    small = shrink(rgb, 8 * DETAIL_SIDE)
    side, zoom = min(DETAIL_SIDE, *small.shape[:2]), rgb.shape[1] / small.shape[1]
    means = cv2.blur(small[..., 1], (side, side), anchor=(0, 0))
    left, top = cv2.minMaxLoc(means[: len(means) - side + 1, : means.shape[1] - side + 1])[2]
    return Region(*(int(each * zoom) for each in (left, top, side, side)))


def _detail(rgb: np.ndarray) -> np.ndarray:
    return rgb[densest(rgb).slices].copy()
