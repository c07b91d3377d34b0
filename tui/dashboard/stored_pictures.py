"""Stored pictures and measurements as the pages want them. All of it runs on the pictures' thread."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import cv2
import numpy as np

from station.casework.frames import load_frame
from station.casework.view import CaseView, crop_object, neighbour_picture
from station.errors import StationError
from station.imaging.resize import shrink
from station.store.fields import StoredField
from station.store.store import Store
from station.workflows.assessment import Neighbour
from station.workflows.protocol import Measurements
from tui.dashboard.overlays import Scene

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
        self._fields, self._tiles, self._measurements = Recent(4), Recent(300), Recent(300)

    def scene(self, store: Store, view: CaseView, field: StoredField) -> Scene | str:
        """The field with what became of its objects, or why it cannot be shown."""
        try:
            rgb = self._picture(store, field)
        except StationError as error:
            return str(error)
        drawing, tally, query = store.fields.drawing(field.id), view.tally(field), view.case.query
        chosen = query.object if query.field == field.id else None
        outlines = drawing.outlines if drawing else None
        uncounted = tally.repeated
        if outlines and (measured := self.measurements(store, field)):
            counted = np.setdiff1d(measured.ids, measured.ids if tally.left_out else tally.repeated)
            uncounted = np.setdiff1d(outlines.ids, counted).tolist()
        return Scene(
            rgb,
            field.width,
            field.height,
            outlines,
            tally.excluded,
            uncounted,
            chosen,
            field.region,
            field.id,
        )

    def own_tile(self, store: Store, field: StoredField, object_id: int | None) -> np.ndarray | None:
        """One object of the case, or with None the field."""

        def make() -> np.ndarray | None:
            rgb = self._picture(store, field)
            if object_id is None:
                return _densest(rgb)
            measured = self.measurements(store, field)
            if measured is None or object_id not in measured.ids:
                return None
            box = measured.boxes[measured.ids == object_id][0] * rgb.shape[1] / field.width
            return crop_object(rgb, np.ceil(box).astype(int))

        return self._tile((field.id, field.generation, field.state, object_id), make)

    def neighbour_tile(self, store: Store, view: CaseView, neighbour: Neighbour) -> np.ndarray | None:
        verdict = view.verdict
        assert verdict

        def make() -> np.ndarray | None:
            rgb = neighbour_picture(store, verdict, neighbour)
            return _densest(rgb) if rgb is not None and neighbour.object is None else rgb

        return self._tile((verdict.version, neighbour.field, neighbour.object), make)

    def measurements(self, store: Store, field: StoredField) -> Measurements | None:
        key = field.id, field.generation, field.state
        return self._measurements.get(key, lambda: store.fields.measurements(field.id))

    def _tile(self, key: Hashable, make: Callable[[], np.ndarray | None]) -> np.ndarray | None:
        try:
            return self._tiles.get(key, lambda: None if (rgb := make()) is None else shrink(rgb, TILE_SIDE))
        except StationError:  # a damaged picture leaves a gap in the row
            return None

    def _picture(self, store: Store, field: StoredField) -> np.ndarray:
        return self._fields.get(field.id, lambda: shrink(load_frame(store.pictures, field).rgb, FIELD_SIDE))


def _densest(rgb: np.ndarray) -> np.ndarray:
    """The darkest small square: a whole field at the size of a tile would show no nucleus."""
    rgb = shrink(rgb, 8 * DETAIL_SIDE)
    side = min(DETAIL_SIDE, *rgb.shape[:2])
    means = cv2.blur(rgb[..., 1], (side, side), anchor=(0, 0))
    left, top = cv2.minMaxLoc(means[: len(means) - side + 1, : means.shape[1] - side + 1])[2]
    return rgb[top : top + side, left : left + side].copy()
