"""A whole-slide file, read through OpenSlide a region at a time."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from station.errors import StationError
from station.imaging.region import Region

ONLY_SLIDES = frozenset({".ndpi", ".mrxs", ".scn", ".vms", ".vmu", ".bif", ".svslide", ".dcm"})
SLIDES_OR_PICTURES = frozenset({".svs", ".tif", ".tiff", ".btf"})
WHOLE_UP_TO_MEGAPIXELS = 40  # a smaller one is read whole, as any picture is
OVERVIEW_SIDE = 4096
CACHE_BYTES = 32 << 20


class Level(NamedTuple):
    number: int
    shrink: float  # against the finest
    width: int
    height: int
    mpp: float | None


def is_whole_slide(path: Path, over_megapixels: float = WHOLE_UP_TO_MEGAPIXELS) -> bool:
    """Whether it is to be read by region."""
    if (suffix := path.suffix.lower()) not in SLIDES_OR_PICTURES:
        return suffix in ONLY_SLIDES
    import tifffile

    try:
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            return page.is_tiled and page.imagewidth * page.imagelength > over_megapixels * 1e6
    except Exception:  # reading it as a picture will name the fault
        return False


class WholeSlide:
    def __init__(self, path: Path, mpp: float | None = None) -> None:
        """`mpp` is of the finest level, and outranks the file's own."""
        import openslide

        self._name, self._errors = path.name, (openslide.OpenSlideError, OSError)
        try:
            path.stat()
            self._slide = openslide.OpenSlide(path)
        except openslide.OpenSlideUnsupportedFormatError:
            raise StationError(f"{path} is not a whole-slide file that OpenSlide can read") from None
        except self._errors as error:
            raise StationError(f"{path} cannot be opened as a slide: {error}") from None
        self._slide.set_cache(openslide.OpenSlideCache(CACHE_BYTES))
        self.mpp = mpp or self._stated_mpp(path)
        self.levels = [
            Level(number, shrink, *size, self.mpp and self.mpp * shrink)
            for number, (shrink, size) in enumerate(
                zip(self._slide.level_downsamples, self._slide.level_dimensions, strict=True)
            )
        ]

    def _stated_mpp(self, path: Path) -> float | None:
        if self._slide.properties.get("openslide.vendor") != "generic-tiff":
            return float(self._slide.properties.get("openslide.mpp-x", 0)) or None
        import tifffile

        from station.imaging.tiff_scale import stated_scale

        with tifffile.TiffFile(path) as tiff:  # OpenSlide would take 72 dpi for a pixel size
            return stated_scale(tiff, tiff.pages.first)[0]

    def level_for(self, mpp: float) -> Level:
        """The coarsest that is at least about that fine."""
        return next(
            (each for each in self.levels[::-1] if each.mpp and each.mpp <= 1.1 * mpp), self.levels[0]
        )

    def read(self, level: Level, region: Region) -> np.ndarray:
        """RGB of a rectangle in that level's pixels. What was not scanned is white."""
        corner = round(region.x * level.shrink), round(region.y * level.shrink)
        try:
            rgba = np.asarray(self._slide.read_region(corner, level.number, (region.width, region.height)))
        except self._errors as error:
            raise StationError(f"{self._name} is damaged at {corner[0]},{corner[1]}: {error}") from None
        rgb, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.extractChannel(rgba, 3)
        if alpha.min() < 255:
            rgb[alpha < 128] = 255
        return rgb

    def overview(self) -> tuple[np.ndarray, float] | None:
        """Where there is anything but glass, and how far that mask is shrunk. None without a small level."""
        level = next((each for each in self.levels if max(each.width, each.height) <= OVERVIEW_SIDE), None)
        return (
            (stained(self.read(level, Region(0, 0, level.width, level.height))), level.shrink)
            if level
            else None
        )

    def tiles(self, level: Level, side: int, within: Region | None = None) -> list[Region]:
        """Squares that cover the level, less those that the overview shows to be glass."""
        area, overview = (
            (within or Region(0, 0, level.width, level.height)).clipped(level.width, level.height),
            self.overview(),
        )
        squares = [
            Region(x, y, min(side, area.x + area.width - x), min(side, area.y + area.height - y))
            for y in range(area.y, area.y + area.height, side)
            for x in range(area.x, area.x + area.width, side)
        ]
        if overview is None:
            return squares
        mask, factor = overview[0], level.shrink / overview[1]
        return [
            each
            for each in squares
            if mask[
                math.floor(each.y * factor) : math.ceil((each.y + each.height) * factor),
                math.floor(each.x * factor) : math.ceil((each.x + each.width) * factor),
            ].any()
        ]


def stained(rgb: np.ndarray) -> np.ndarray:
    """Pixels with colour. Glass is grey however bright, and a scanner's padding is white or black."""
    red, green, blue = cv2.split(rgb)
    return cv2.subtract(cv2.max(red, blue), green) > 10
