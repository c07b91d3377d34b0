"""Picture files as upright 8-bit RGB frames. The format is told by content, never by suffix."""

import math
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from station.errors import StationError
from station.imaging import photo, tiff
from station.imaging.frame import Frame
from station.imaging.limits import (
    KIND_NOT_READ,
    MAX_FILE_BYTES,
    RAW,
    SUFFIXES,
    BadPicture,
    CutOff,
    UnknownFormat,
)

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def looks_like_picture(name: str) -> bool:
    """By its suffix. Reading it then gives the picture, or says why it cannot."""
    return name[name.rfind(".") :].lower() in SUFFIXES


def picture_files(folder: Path) -> Iterator[Path]:
    """All that look like a picture, in a fixed order, without hidden files."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        pictures = [name for name in sorted(names) if not name.startswith(".") and looks_like_picture(name)]
        # A DICOM slide is a folder of files, and any one of them opens it.
        further_levels = set([name for name in pictures if name.lower().endswith(".dcm")][1:])
        yield from (Path(parent, name) for name in pictures if name not in further_levels)


def read_picture(path: Path | str, mpp: float | None = None) -> Frame:
    """`mpp` outranks the scale in the file."""
    return decode_picture(read_file_bytes(path), str(path), mpp)


def read_file_bytes(path: Path | str) -> bytes:
    file = Path(path)
    with _naming(str(path)):
        try:
            status = file.stat()
            if not stat.S_ISREG(status.st_mode):
                raise BadPicture("is a folder, not a picture" if file.is_dir() else "is not an ordinary file")
            if status.st_size > MAX_FILE_BYTES:
                raise BadPicture(f"is too large: the limit for a file is {MAX_FILE_BYTES >> 30} GB")
            return file.read_bytes()
        except FileNotFoundError:
            raise BadPicture("is missing: no such file") from None
        except OSError as error:
            raise BadPicture(f"is unreadable: {error.strerror}") from None


def decode_picture(data: bytes, name: str, mpp: float | None = None) -> Frame:
    """`name` is what an error calls the file."""
    if mpp is not None and not (math.isfinite(mpp) and mpp > 0):
        raise StationError(f"a scale is a positive number of µm per pixel, not {mpp}")
    with _naming(name):
        if not data:
            raise BadPicture("is empty")
        frame = _decode(data, KIND_NOT_READ.get(Path(name).suffix.lower()))
    return frame if mpp is None else msgspec.structs.replace(frame, mpp=mpp)


def _decode(data: bytes, kind_not_read: str | None) -> Frame:
    """Some makers' files are TIFFs that can be read. A raw file is one too, but shows only its preview."""
    refusal = BadPicture(f"is {kind_not_read}: export it as TIFF, PNG or JPEG")
    if kind_not_read == RAW and data.startswith(TIFF_SIGNATURES):
        raise refusal
    try:
        return tiff.decode_tiff(data) if data.startswith(TIFF_SIGNATURES) else photo.decode_photo(data)
    except UnknownFormat:
        if kind_not_read:
            raise refusal from None
        raise


def is_whole(data: bytes) -> bool:
    """Whether these bytes hold a picture up to its end, judged without decoding it."""
    try:
        with _naming(""):
            (tiff if data.startswith(TIFF_SIGNATURES) else photo).open_whole(data)
    except StationError:
        return False
    return True


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Turns whatever a decoder raises into one line about the file."""
    shown = "".join(each if each.isprintable() else "?" for each in name)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadPicture as error:
        raise StationError(f"{shown} {error}") from None
    except Exception as error:  # damaged files raise almost any type, from deep inside the codecs
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        cause = CutOff() if "truncated" in detail.lower() else f"is damaged and unreadable ({detail})"
        raise StationError(f"{shown} {cause}") from None
