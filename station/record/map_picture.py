"""Any part of a map, at any size, drawn from its fields' pictures."""

import math
from collections import OrderedDict
from collections.abc import Sequence

import cv2
import numpy as np

from station.casework.frames import load_frame
from station.imaging.resize import shrink
from station.record.maps import MapRecord
from station.slides.pose import Pose
from station.store.fields import THUMBNAIL_SIDE, StoredField
from station.store.store import Store

GLASS = 240
KEPT_BYTES = 300 << 20


class MapPainter:
    """It keeps the pictures that it used last. For one thread at a time."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[int, int], np.ndarray] = OrderedDict()
        self._kept_bytes = 0

    def paint(
        self,
        store: Store,
        chart: MapRecord,
        fields: Sequence[StoredField],
        corner: tuple[float, float],
        pitch: float,
        size: tuple[int, int],
    ) -> np.ndarray | None:
        """RGB of that width and height, `pitch` map units a pixel. None where no field reaches."""
        by_id, to_canvas, canvas = {field.id: field for field in fields}, Pose(*corner, pitch).inverse(), None
        near, far = np.array(corner), np.array(corner) + np.multiply(size, pitch)
        corners = np.array([each.corners for each in chart.fields])
        touching = np.flatnonzero(((corners.max(axis=1) > near) & (corners.min(axis=1) < far)).all(axis=1))
        # Finer pictures lie over coarser ones, and earlier ones, whose objects count, over later ones.
        for placed in sorted(
            (chart.fields[row] for row in touching), key=lambda each: (-each.pose.zoom, -each.field)
        ):
            field, pose = by_id[placed.field], to_canvas.after(placed.pose)
            rgb = self._picture(store, field, pose.zoom)
            canvas = np.full((size[1], size[0], 3), GLASS, np.uint8) if canvas is None else canvas
            _lay(canvas, rgb, pose.after(Pose(zoom=field.width / rgb.shape[1])))
        return canvas

    def _picture(self, store: Store, field: StoredField, zoom: float) -> np.ndarray:
        """No smaller than it will be drawn, and less than twice as large."""
        halvings = max(math.floor(-math.log2(zoom) + 1e-6), 0)
        if (key := (field.id, halvings)) not in self._kept:
            small = max(field.width, field.height) / 2**halvings <= THUMBNAIL_SIDE
            thumbnail = store.fields.thumbnail(field.id) if small else None
            rgb = load_frame(store.pictures, field).rgb if thumbnail is None else thumbnail
            wanted = max(max(field.width, field.height) >> halvings, 2)
            self._kept[key] = shrink(rgb, wanted)
            self._kept_bytes += self._kept[key].nbytes
        self._kept.move_to_end(key)
        while self._kept_bytes > KEPT_BYTES and len(self._kept) > 1:
            self._kept_bytes -= self._kept.popitem(last=False)[1].nbytes
        return self._kept[key]


def _lay(canvas: np.ndarray, rgb: np.ndarray, pose: Pose) -> None:
    xs, ys = zip(*pose.corners(rgb.shape[1], rgb.shape[0]), strict=True)
    left, top = max(math.floor(min(xs)), 0), max(math.floor(min(ys)), 0)
    part = canvas[top : max(math.ceil(max(ys)), 0), left : max(math.ceil(max(xs)), 0)]
    if not part.size:
        return
    factor, origin = pose.factor, pose(0.5 + 0.5j) - complex(left + 0.5, top + 0.5)  # between pixels' centres
    matrix = np.array([[factor.real, -factor.imag, origin.real], [factor.imag, factor.real, origin.imag]])
    size = part.shape[1], part.shape[0]
    inside = cv2.warpAffine(np.ones(rgb.shape[:2], np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
    cv2.copyTo(cv2.warpAffine(rgb, matrix, size, borderMode=cv2.BORDER_REPLICATE), inside, part)
