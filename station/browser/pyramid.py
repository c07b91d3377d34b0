"""The pictures on screen, in tiles at every halving of its size."""

import threading
import time

import numpy as np

from station.casework.frames import load_frame
from station.errors import StationError
from station.imaging.encode import encode_jpeg, encode_png
from station.imaging.resize import rescale
from station.store.fields import StoredField
from station.store.references import ReferencePicture
from station.store.store import Store

TILE_SIDE = 512
KEPT_S = 60.0
PICTURES_KEPT = 2  # the chosen field, and the reference beside it
Stored = StoredField | ReferencePicture


class Pyramid:
    """For any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pictures: dict[tuple[str, str | None], list[np.ndarray]] = {}  # the least recently used first
        self._used_at = 0.0

    def level(self, store: Store, stored: Stored, level: int) -> np.ndarray:
        """Level 0 is the picture as it was measured; the last fits in one tile."""
        with self._lock:
            self._used_at, key = time.monotonic(), (stored.picture, stored.flat_field)
            levels = self._pictures.pop(key, None)
            if len(self._pictures) >= PICTURES_KEPT:
                del self._pictures[next(iter(self._pictures))]
            levels = self._pictures[key] = levels or [load_frame(store.pictures, stored).rgb]
            while len(levels) <= level:
                if max(levels[-1].shape) <= TILE_SIDE / 2:
                    raise StationError("the picture has no such level")
                levels.append(rescale(levels[-1], 0.5))
            return levels[level]

    def tile(self, store: Store, stored: Stored, level: int, column: int, row: int) -> tuple[bytes, str]:
        """With its media type. Full resolution is lossless: chromatin is judged there."""
        top, left = row * TILE_SIDE, column * TILE_SIDE
        rgb = self.level(store, stored, level)[top : top + TILE_SIDE, left : left + TILE_SIDE]
        if not rgb.size:
            raise StationError("the picture has no such tile")
        return (encode_jpeg(rgb, 90), "image/jpeg") if level else (encode_png(rgb), "image/png")

    def forget_if_idle(self) -> None:
        if time.monotonic() - self._used_at > KEPT_S and self._lock.acquire(blocking=False):
            self._pictures.clear()
            self._lock.release()
