"""The field on screen, in tiles at every halving of its size."""

import threading
import time

import numpy as np

from station.casework.frames import load_frame
from station.errors import StationError
from station.imaging.encode import encode_jpeg, encode_png
from station.imaging.resize import rescale
from station.store.fields import StoredField
from station.store.store import Store

TILE_SIDE = 512
KEPT_S = 60.0


class Pyramid:
    """Holds one picture, since every page shows the one field that is chosen. For any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._field_id: int | None = None
        self._levels: list[np.ndarray] = []
        self._used_at = 0.0

    def level(self, store: Store, field: StoredField, level: int) -> np.ndarray:
        """Level 0 is the picture as it was measured; the last fits in one tile."""
        with self._lock:
            self._used_at = time.monotonic()
            if self._field_id != field.id:
                self._field_id, self._levels = None, []
                self._levels, self._field_id = [load_frame(store.pictures, field).rgb], field.id
            while len(self._levels) <= level:
                if max(self._levels[-1].shape) <= TILE_SIDE / 2:
                    raise StationError("the picture has no such level")
                self._levels.append(rescale(self._levels[-1], 0.5))
            return self._levels[level]

    def tile(self, store: Store, field: StoredField, level: int, column: int, row: int) -> tuple[bytes, str]:
        """With its media type. Full resolution is lossless: chromatin is judged there."""
        top, left = row * TILE_SIDE, column * TILE_SIDE
        rgb = self.level(store, field, level)[top : top + TILE_SIDE, left : left + TILE_SIDE]
        if not rgb.size:
            raise StationError("the picture has no such tile")
        return (encode_jpeg(rgb, 90), "image/jpeg") if level else (encode_png(rgb), "image/png")

    def forget_if_idle(self) -> None:
        if time.monotonic() - self._used_at > KEPT_S and self._lock.acquire(blocking=False):
            self._field_id, self._levels = None, []
            self._lock.release()
