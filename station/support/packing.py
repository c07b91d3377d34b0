"""Structs and their arrays as MessagePack: the one format of messages, results and models."""

from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def _flatten_numpy(value: Any) -> Any:
    import numpy as np  # clients that only send commands never load NumPy

    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    raise NotImplementedError(f"cannot pack {type(value).__name__}")


def _rebuild_array(_: type, parts: Any) -> Any:
    import numpy as np

    dtype, shape, data = parts
    return np.frombuffer(bytearray(data), dtype).reshape(shape)  # writable, so numba compiles once


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_flatten_numpy)


def unpack(data: bytes | bytearray, kind: type[T]) -> T:
    """Raises `msgspec.DecodeError` on anything but a `kind`. Arrays are annotated as plain `np.ndarray`."""
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_rebuild_array)
