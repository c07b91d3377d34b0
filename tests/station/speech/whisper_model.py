"""The real model for tests. It is fetched from the Hugging Face hub once, and kept in the user's cache."""

import fcntl
import zlib
from pathlib import Path

import platformdirs
import pytest

from station import FOLDER_NAME
from station.errors import StationError
from station.speech import whisper_graphs, whisper_install
from tests.conftest import missing

CACHE = platformdirs.user_cache_path(FOLDER_NAME) / "tests"


def whisper_model():
    """Its folder. It is made again whenever the code that makes it changes."""
    source = b"".join(Path(module.__file__).read_bytes() for module in (whisper_graphs, whisper_install))
    folder = CACHE / f"whisper-{zlib.crc32(source):08x}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not folder.exists():
                whisper_install.install_whisper(folder)
        except StationError as error:
            (missing if "could not fetch" in str(error) else pytest.fail)(str(error))
    return folder
