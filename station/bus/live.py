"""The two live messages. Each is one part, and only the newest is kept."""

import msgspec

from station.imaging.frame import Frame
from station.imaging.outlines import Outlines
from station.imaging.quality import Quality

LEASE_S = 3.0


class LiveFrame(msgspec.Struct):
    """From capture to segmentation."""

    frame: Frame
    quality: Quality
    workflow: str


class LiveView(msgspec.Struct):
    """From segmentation to clients."""

    jpeg: bytes
    width: int
    height: int
    mpp: float | None
    simulated: bool
    taken: float  # time.monotonic()
    quality: Quality
    outlines: Outlines | None  # None while live analysis is suspended
    count: int
    problem: str | None
