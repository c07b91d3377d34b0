"""The three shipped networks, each opened on first use."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Name = Literal["finder", "outliner", "descriptor"]


def _path(name: Name) -> Path:
    return Path(__file__).with_name(f"{name}.onnx")


@cache
def _session(name: Name) -> "InferenceSession":
    from station.support.inference import open_network

    return open_network(_path(name))


def run(name: Name, absorbed: np.ndarray) -> list[np.ndarray]:
    return _session(name).run(None, {"absorbed": absorbed})


@cache
def fingerprint(*names: Name) -> str:
    """Changes whenever the weights do."""
    return hashlib.sha256(b"".join(_path(name).read_bytes() for name in names)).hexdigest()[:8]
