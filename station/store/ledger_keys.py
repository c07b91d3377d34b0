"""How the ledger knows a file again without keeping its name, which may name a patient."""

import hashlib
import os
from pathlib import Path

SAMPLES, SAMPLE_BYTES = 5, 4096


def file_key(path: Path, size: int, mtime_ns: int) -> bytes:
    """Of one version of one file."""
    return hashlib.sha256(os.fsencode(path) + f"\0{size} {mtime_ns}".encode()).digest()[:16]


def fingerprint(path: Path, size: int) -> bytes:
    """Equal for copies. It reads a few samples, so that a folder of thousands costs little."""
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb", buffering=0) as file:
        for index in range(SAMPLES):
            file.seek(max(size - SAMPLE_BYTES, 0) * index // (SAMPLES - 1))
            digest.update(file.read(SAMPLE_BYTES))
    return digest.digest()[:16]
