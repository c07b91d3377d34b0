"""Every format but TIFF, through Pillow. Their dpi is never a pixel size."""

import io

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from station.imaging.depth import over_white, to_rgb8
from station.imaging.frame import Frame
from station.imaging.limits import BadPicture, CutOff, UnknownFormat, check_size

Image.MAX_IMAGE_PIXELS = None  # check_size is the limit

FORMATS: tuple[str, ...] = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "JPEG2000", "AVIF")
PNG_SIGNATURE, JPEG_SIGNATURE = b"\x89PNG", b"\xff\xd8\xff"
PNG_DEPTH_AT = 24
STRIP_ROWS = 64
MOST_BOXES = 100


def open_whole(data: bytes) -> Image.Image:
    """Reads the header alone. Refuses a picture that is too large or lacks its end."""
    if data.startswith(PNG_SIGNATURE) and b"\0\0\0\0IEND\xaeB`\x82" not in data:
        raise CutOff
    if data[8:12] == b"WEBP" and int.from_bytes(data[4:8], "little") + 8 > len(data):
        raise CutOff
    if data[4:8] in (b"ftyp", b"jP  "):
        _check_boxes(data)
    formats = FORMATS
    if (
        data[4:8] == b"ftyp" and b"av1C" in data[:4096]
    ):  # coded in AV1, which Pillow reads only under this brand
        data = data if data[8:11] == b"avi" else data[:8] + b"avif" + data[12:]
    elif data[4:8] == b"ftyp":
        import pi_heif

        pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=1)
        formats = (*FORMATS, "HEIF")
    stream = io.BytesIO(data)
    try:
        image = Image.open(stream, formats=formats)
    except UnidentifiedImageError:
        if data.startswith(JPEG_SIGNATURE):
            raise CutOff from None
        raise UnknownFormat from None
    check_size(*image.size)
    # The stream now stands after the headers, whose thumbnail has an end marker of its own.
    if data.startswith(JPEG_SIGNATURE) and data.find(b"\xff\xd9", stream.tell()) < 0:
        raise CutOff
    if image.format == "BMP" and int.from_bytes(data[2:6], "little") > len(data):
        raise CutOff
    if (image.format == "GIF" and not data.rstrip(b"\0").endswith(b";")) or (
        image.format == "JPEG2000" and b"\xff\xd9" not in data[-4096:]
    ):
        raise CutOff
    return image


def _check_boxes(data: bytes) -> None:
    """HEIC, AVIF and JPEG 2000 are rows of boxes, each beginning with its length: 0 for "to the end"."""
    end = 0
    for _ in range(MOST_BOXES):
        length = int.from_bytes(data[end : end + 4], "big")
        if length == 1:
            length = int.from_bytes(data[end + 8 : end + 16], "big")
        if not length or not data[end + 4 : end + 8].strip().isalnum():  # phones append data of their own
            return
        if (end := end + length) > len(data):
            raise CutOff


def decode_photo(data: bytes) -> Frame:
    image = open_whole(data)
    # A phone's picture carries previews and depth maps as further frames.
    several = image.format not in ("MPO", "HEIF") and getattr(image, "is_animated", False)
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
