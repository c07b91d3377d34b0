"""A case's maps as a pyramidal OME-TIFF, one image for each, written a tile at a time."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import product
from typing import IO, Any

import imagecodecs
import numpy as np
import tifffile

from station.errors import StationError
from station.record.case_record import CaseRecord
from station.record.map_picture import GLASS, MapPainter
from station.record.maps import MapRecord
from station.store.store import Store

TILE, TILES_AHEAD = 512, 8
MOST_GIGAPIXELS = 20


def write_map(store: Store, record: CaseRecord, file: IO[bytes]) -> None:
    """Lossless, at the scale of each map's finest field. It names neither case nor patient."""
    if not record.maps:
        raise StationError("the case has no field, so it has no map")
    painter, compressor = MapPainter(), ThreadPoolExecutor(1)
    glass = compressor.submit(_encoded, np.full((TILE, TILE, 3), GLASS, np.uint8))

    def tiles(chart: MapRecord, pitch: float, width: int, height: int) -> Iterator[bytes]:
        ahead: deque[Future[bytes]] = deque()  # one tile is compressed while the next is painted
        for top, left in product(range(0, height, TILE), range(0, width, TILE)):
            corner = chart.bounds[0] + left * pitch, chart.bounds[1] + top * pitch
            rgb = painter.paint(store, chart, record.fields, corner, pitch, (TILE, TILE))
            ahead.append(glass if rgb is None else compressor.submit(_encoded, rgb))
            if len(ahead) > TILES_AHEAD:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)

    handle = tifffile.FileHandle(file, "wb", name="map.ome.tif")
    with compressor, tifffile.TiffWriter(handle, bigtiff=True, ome=True) as tiff:
        for chart in record.maps:
            finest, (left, top, right, bottom) = min(each.pose.zoom for each in chart.fields), chart.bounds
            full = max(round((right - left) / finest), 1), max(round((bottom - top) / finest), 1)
            if math.prod(full) > MOST_GIGAPIXELS * 1e9:
                raise StationError(f"{chart.title} would be larger than {MOST_GIGAPIXELS} gigapixels")
            smaller = max(math.ceil(math.log2(max(full) / TILE)), 0)
            for level in range(smaller + 1):
                pitch, (width, height) = finest * 2**level, (math.ceil(side / 2**level) for side in full)
                options: dict[str, Any] = {"subfiletype": 1, "metadata": None}
                if level == 0:
                    scale = {"PhysicalSizeX": finest, "PhysicalSizeY": finest} if chart.unit == "µm" else {}
                    options = {
                        "subifds": smaller or None,
                        "metadata": {"Name": chart.title, "axes": "YXS", **scale},
                    }
                if chart.unit == "µm":
                    options |= {"resolution": (1e4 / pitch, 1e4 / pitch), "resolutionunit": "CENTIMETER"}
                tiff.write(
                    tiles(chart, pitch, width, height),
                    shape=(height, width, 3),
                    dtype=np.uint8,
                    tile=(TILE, TILE),
                    photometric="rgb",
                    compression="zlib",
                    predictor=True,
                    **options,
                )


def _encoded(rgb: np.ndarray) -> bytes:
    return bytes(imagecodecs.deflate_encode(imagecodecs.delta_encode(rgb, axis=1).tobytes(), level=1))
