"""The watched folder's pictures that wait for a person to say whose they are."""

import msgspec
import numpy as np

from station.store.store import Store
from station.support.text import local_time, printable

THUMBNAIL_SIDE = 320


class WaitingPicture(msgspec.Struct):
    number: int  # the value for `take_waiting` and `dismiss_waiting`
    name: str
    saved: str  # its date and time
    reason: str


def waiting_pictures(store: Store, limit: int = 100) -> list[WaitingPicture]:
    """Newest first."""
    return [
        WaitingPicture(each.id, printable(each.file.name), local_time(each.mtime_ns / 1e9), each.reason)
        for each in store.arrivals.waiting(limit)
    ]


def waiting_thumbnail(store: Store, number: int) -> np.ndarray:
    """Raises StationError where the file has gone or cannot be read."""
    from station.imaging.decode import read_picture
    from station.imaging.resize import shrink

    return shrink(read_picture(store.arrivals.one_waiting(number).file).rgb, THUMBNAIL_SIDE)
