"""Structs with large arrays, compressed for a table."""

from typing import TypeVar

import imagecodecs

from station.support.packing import pack, unpack

T = TypeVar("T")


def to_blob(value: object) -> bytes:
    return bytes(imagecodecs.zstd_encode(pack(value), level=1))


def from_blob(blob: bytes, kind: type[T]) -> T:
    return unpack(imagecodecs.zstd_decode(blob), kind)
