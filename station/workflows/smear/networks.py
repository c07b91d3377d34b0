"""The three shipped networks, each opened on first use."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Name = Literal["finder", "outliner", "descriptor"]
FOLDER = Path(__file__).parent  # a benchmark may name another before the first use


def path(name: Name) -> Path:
    return FOLDER / f"{name}.onnx"


@cache
def _session(name: Name) -> "InferenceSession":
    from station.support.inference import open_network

    return open_network(path(name))


def run(name: Name, absorbed: np.ndarray) -> list[np.ndarray]:
    return _session(name).run(None, {"absorbed": absorbed})


@cache
def fingerprint() -> str:
    """Changes whenever the weights do."""
    return hashlib.sha256(b"".join(path(name).read_bytes() for name in get_args(Name))).hexdigest()[:8]
