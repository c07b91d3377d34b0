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


def shrink(rgb: np.ndarray, longest_side: int) -> np.ndarray:
    """A picture that already fits is returned as it is."""
    return rescale(rgb, longest_side / max(rgb.shape[:2])) if max(rgb.shape[:2]) > longest_side else rgb


def rescale(picture: np.ndarray, factor: float) -> np.ndarray:
    """Resizes without aliasing: by halves, which OpenCV does fastest, and then by what is left."""
    height, width = picture.shape[:2]
    size = max(round(width * factor), 1), max(round(height * factor), 1)
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return cv2.resize(picture, size)
