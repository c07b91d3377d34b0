"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from station.errors import StationError


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """It replaces `path` only once it is complete and on the disk, and is this user's alone."""
    if path.exists() and not path.is_file():
        raise StationError(f"{path} is not a file")
    try:
        descriptor, partial = tempfile.mkstemp(".partial", ".", path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError as error:
        raise StationError(f"{path} cannot be written: {error.strerror}") from None


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
