"""PNG, JPEG, BMP and WebP, through Pillow. Their dpi is never a pixel size."""

import io

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from station.imaging.depth import over_white, to_rgb8
from station.imaging.frame import Frame
from station.imaging.limits import BadPicture, CutOff, check_size

Image.MAX_IMAGE_PIXELS = None  # check_size is the limit

FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
PNG_SIGNATURE, JPEG_SIGNATURE = b"\x89PNG", b"\xff\xd8\xff"
PNG_DEPTH_AT = 24
STRIP_ROWS = 64


def open_whole(data: bytes) -> Image.Image:
    """Reads the header alone. Refuses a picture that is too large or lacks its end."""
    if data.startswith(PNG_SIGNATURE) and b"\0\0\0\0IEND\xaeB`\x82" not in data:
        raise CutOff
    if data[8:12] == b"WEBP" and int.from_bytes(data[4:8], "little") + 8 > len(data):
        raise CutOff
    stream = io.BytesIO(data)
    try:
        image = Image.open(stream, formats=FORMATS)
    except UnidentifiedImageError:
        if data.startswith(JPEG_SIGNATURE):
            raise CutOff from None
        raise BadPicture("is not a picture: expected TIFF, PNG, JPEG, BMP or WebP") from None
    check_size(*image.size)
    # The stream now stands after the headers, whose thumbnail has an end marker of its own.
    if data.startswith(JPEG_SIGNATURE) and data.find(b"\xff\xd9", stream.tell()) < 0:
        raise CutOff
    if image.format == "BMP" and int.from_bytes(data[2:6], "little") > len(data):
        raise CutOff
    return image


def decode_photo(data: bytes) -> Frame:
    image = open_whole(data)
    # A phone's JPEG carries previews and depth maps as further frames.
    several = image.format != "MPO" and getattr(image, "is_animated", False)
    notes = ("The file holds several pictures; the first is used.",) if several else ()
    if image.format == "PNG" and data[PNG_DEPTH_AT] == 16:
        image.verify()
        # Pillow keeps only the high byte of 16-bit colour, which leaves a 12-bit camera's picture black.
        deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if deep is None:
            raise BadPicture("is damaged: its pixels cannot be decoded")
        return Frame(to_rgb8(deep[..., ::-1]), notes=notes)
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        rgba = _pixels(image.convert("RGBA"))
        return Frame(over_white(to_rgb8(rgba[..., :3]), rgba[..., 3]), notes=notes)
    plain = image.mode in ("RGB", "L", "I", "I;16", "F")
    return Frame(to_rgb8(_pixels(image if plain else image.convert("RGB"))), notes=notes)


def _pixels(image: Image.Image) -> np.ndarray:
    """Copied in strips: `np.array(image)` holds two further copies of the whole picture on the way."""
    first_row = np.asarray(image.crop((0, 0, image.width, 1)))
    pixels = np.empty((image.height, *first_row.shape[1:]), first_row.dtype)
    for top in range(0, image.height, STRIP_ROWS):
        bottom = min(top + STRIP_ROWS, image.height)
        pixels[top:bottom] = np.asarray(image.crop((0, top, image.width, bottom)))
    return pixels
