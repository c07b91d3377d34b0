"""The two live messages. Each is one part, and only the newest is kept."""

import msgspec

from station.imaging.frame import Frame
from station.imaging.outlines import Outlines
from station.imaging.quality import Quality
from station.slides.pose import ViewPlace
from station.slides.tracker import Track

LEASE_S = 3.0


class LiveFrame(msgspec.Struct):
    """From capture to segmentation."""

    frame: Frame
    quality: Quality
    workflow: str
    track: Track | None = None  # in the pixels of `frame`
    place: ViewPlace | None = None


class LiveView(msgspec.Struct):
    """From segmentation to clients."""

    jpeg: bytes
    width: int
    height: int
    mpp: float | None
    simulated: bool
    taken: float  # time.monotonic()
    quality: Quality
    outlines: Outlines | None  # None until the view is outlined, and while live analysis is suspended
    count: int
    problem: str | None
    place: ViewPlace | None = None  # on the current case's map
