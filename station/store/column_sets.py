"""Measurements as rows hold them. The names of their columns are stored once, for all that share them."""

import hashlib
from functools import lru_cache

import msgspec

from station.store.blobs import from_blob, to_blob
from station.store.database import Database
from station.support.packing import pack, unpack
from station.workflows.protocol import Column, Measurements

Columns = tuple[Column, ...]
_known: dict[str, Columns] = {}  # a key means the same in every database


@lru_cache(maxsize=16)
def _packed(columns: Columns) -> tuple[str, bytes]:
    body = pack(columns)
    return hashlib.sha256(body).hexdigest()[:16], body


def store_measurements(db: Database, measurements: Measurements) -> tuple[str, bytes]:
    """The key of their columns, and the blob of all else."""
    key, body = _packed(measurements.columns)
    db.run("INSERT OR IGNORE INTO column_sets VALUES (?, ?)", key, body)
    return key, to_blob(msgspec.structs.replace(measurements, columns=()))


def load_measurements(db: Database, key: str, blob: bytes) -> Measurements:
    if key not in _known:
        _known[key] = unpack(db.value("SELECT body FROM column_sets WHERE key = ?", key), Columns)
    measurements = from_blob(blob, Measurements)
    measurements.columns = _known[key]
    return measurements
