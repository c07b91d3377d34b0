"""Fetches a vosk model from its makers."""

import http.client
import stat
import tempfile
import urllib.request
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO

from station.errors import StationError
from station.speech.vosk_engine import Vosk

MAKERS = "https://alphacephei.com/vosk/models"
MAX_DOWNLOAD_BYTES = 500 << 20
MAX_UNPACKED_BYTES = 1000 << 20
MAX_FILES = 1000
TIMEOUT_S = 30


def install_vosk(url: str, folder: Path, progress: Callable[[int, int], None]) -> None:
    """`folder` appears only once it holds a model that loads."""
    if not url.startswith(("https://", "http://")):
        raise StationError("the model's address must begin with https:// or http://")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch,
        tempfile.TemporaryFile(dir=scratch) as archive,
    ):
        _download(url, archive, progress)
        _unpack(archive, Path(scratch))
        models = [path.parents[1] for path in Path(scratch).glob("*/am/final.mdl")]
        if len(models) != 1:
            raise StationError("the archive does not hold one vosk model")
        Vosk(models[0])
        models[0].rename(folder)


def _download(url: str, archive: IO[bytes], progress: Callable[[int, int], None]) -> None:
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_S) as response:
            total = response.length or 0
            while block := response.read(1 << 20):
                if max(total, archive.tell() + len(block)) > MAX_DOWNLOAD_BYTES:
                    raise StationError(f"the download is larger than {MAX_DOWNLOAD_BYTES >> 20} MB")
                archive.write(block)
                progress(archive.tell(), total)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise StationError(f"could not fetch {url}: {getattr(error, 'reason', error)}") from None
    if archive.tell() < total:
        raise StationError("the download broke off; try again")


def _unpack(archive: IO[bytes], folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as packed:
            members = packed.infolist()
            # zipfile never reads past a member's stated size, so the sum can be trusted.
            if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise StationError("the archive is too large to be a small vosk model")
            for member in members:
                path = PurePosixPath(member.filename)
                if path.is_absolute() or ".." in path.parts or stat.S_ISLNK(member.external_attr >> 16):
                    raise StationError("the archive holds a link, or a path that leaves its folder")
            packed.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise StationError("the download is not a sound zip archive") from None
