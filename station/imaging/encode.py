"""Pictures as bytes, for the store, the page and reports."""

import io

import cv2
import numpy as np

from station.errors import StationError

LOSSLESS_SUFFIX = ".tif"


def encode_lossless(rgb: np.ndarray) -> bytes:
    """A Zstandard TIFF: as small as a PNG in a fifth of the time. Equal pixels give equal bytes."""
    import tifffile  # clients that only show pictures never load it

    stream = io.BytesIO()
    tifffile.imwrite(
        stream,
        rgb,
        photometric="rgb",
        compression="zstd",
        compressionargs={"level": 1},
        predictor=True,
        metadata=None,
        maxworkers=1,
    )
    return stream.getvalue()


def encode_jpeg(rgb: np.ndarray, quality: int = 85) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def encode_png(picture: np.ndarray) -> bytes:
    """RGB, or a (height, width) label image: 8-bit labels stay so, and any others become 16-bit."""
    if picture.ndim == 3:
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    elif picture.dtype != np.uint8:
        if picture.max() > 65_535:
            raise StationError(f"a 16-bit PNG holds 65,535 objects, and this picture has {picture.max():,}")
        picture = picture.astype(np.uint16)
    return cv2.imencode(".png", picture)[1].tobytes()
