"""Running a shipped network."""

from pathlib import Path

import onnxruntime

_threads = 1  # batches spread over processes instead


def share_networks_between(threads: int) -> None:
    """For a process with one picture at a time and someone waiting. Call it before any is opened."""
    global _threads
    _threads = threads


def open_network(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = _threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
