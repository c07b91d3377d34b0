"""The tiles of a case's maps."""

import threading
import time

from station.browser.objects import stored_field
from station.browser.pyramid import KEPT_S, TILE_SIDE
from station.errors import StationError
from station.imaging.encode import encode_jpeg
from station.record.map_picture import MapPainter
from station.record.maps import maps_of
from station.store.store import Store

QUALITY = 92


class MapTiles:
    """For any thread."""

    def __init__(self) -> None:
        self._lock, self._painter = threading.Lock(), MapPainter()
        self._used_at = 0.0

    def tile(self, store: Store, map_id: int, corner: tuple[float, float], pitch: float) -> bytes:
        """A JPEG, with `pitch` of the map's units to a pixel."""
        with self._lock, store.db.snapshot():
            self._used_at = time.monotonic()
            fields = store.fields.of(store.cases.by_id(stored_field(store, map_id).case_id))
            if (chart := next((each for each in maps_of(fields) if each.id == map_id), None)) is None:
                raise StationError("that map has joined another")
            rgb = self._painter.paint(store, chart, fields, corner, pitch, (TILE_SIDE, TILE_SIDE))
        if rgb is None:
            raise StationError("the map has no such tile")
        return encode_jpeg(rgb, QUALITY)

    def forget_if_idle(self) -> None:
        if time.monotonic() - self._used_at > KEPT_S:
            self._painter = MapPainter()
