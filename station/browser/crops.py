"""The galleries' pictures: a square round each object, all at one scale."""

import math

import cv2
import numpy as np

from station.casework.frames import load_frame
from station.casework.target import measurements_of
from station.imaging.encode import encode_jpeg
from station.imaging.resize import shrink
from station.record.case_record import CaseRecord, FieldRecord
from station.store.fields import StoredField
from station.store.store import Store

LONGEST_SIDE = 320  # of a tile on a dense screen
ROOM = 1.25  # a square's side over that of a large object
STEP = 4  # sides are multiples of this, so that few captures change them
BEYOND_THE_PICTURE = (13, 15, 20)


class CropSides:
    """Remembers the sizes of the last case's objects, since it is asked at every change."""

    def __init__(self) -> None:
        self._sizes: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}

    def of(self, store: Store, record: CaseRecord) -> dict[str, int]:
        """A side in "µm", and one in "px" if any object's scale is unknown."""
        shown: dict[int, list[int]] = {}
        exhibits = [each for gallery in record.galleries for each in gallery.exhibits]
        for each in (*(cell for group in record.groups for cell in group.objects), *exhibits):
            shown.setdefault(each.field, []).append(each.id)
        earlier, sizes = self._sizes, {}
        by_unit: dict[str, list[float]] = {}
        for field in record.fields:
            if field.id in shown and field.state == "measured":
                key = field.id, field.generation
                ids, sides = sizes[key] = earlier.get(key) or _sizes_in(store, field)
                own = sides[np.isin(ids, shown[field.id])].tolist()
                by_unit.setdefault("µm" if field.mpp else "px", []).extend(own)
        self._sizes = sizes
        return {
            unit: STEP * math.ceil(ROOM * np.percentile(sides, 98) / STEP)
            for unit, sides in by_unit.items()
            if sides
        }


def _sizes_in(store: Store, field: FieldRecord) -> tuple[np.ndarray, np.ndarray]:
    measurements = measurements_of(store, field)
    return measurements.ids, measurements.boxes[:, 2:].max(axis=1) * (field.mpp or 1)


def crops_of(store: Store, field: StoredField, objects: list[int], side: float) -> dict[int, bytes]:
    """A JPEG for each of the field's `objects`. `side` is in µm, or in pixels if the scale is unknown."""
    measurements, rgb = measurements_of(store, field), load_frame(store.pictures, field).rgb
    pixels = max(round(side / (field.mpp or 1)), 1)
    made = min(pixels, 2 * LONGEST_SIDE)  # bounds the work, whatever is asked for
    zoom, found = made / pixels, measurements.only(np.isin(measurements.ids, objects))
    crops = {}
    for object_id, centre in zip(found.ids.tolist(), found.centres, strict=True):
        left, top = np.round(made / 2 - centre * zoom)
        place = np.array([[zoom, 0, left], [0, zoom, top]])
        square = cv2.warpAffine(rgb, place, (made, made), borderValue=BEYOND_THE_PICTURE)
        crops[object_id] = encode_jpeg(shrink(square, LONGEST_SIDE), 95)
    return crops
