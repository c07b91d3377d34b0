"""Names each nucleus's type, from how it and its neighbours look. docs/models.md describes the network."""

import functools
from pathlib import Path

import numpy as np

from station.support.inference import open_network

WEIGHTS = Path(__file__).with_name("types.onnx")

_network = functools.cache(lambda: open_network(WEIGHTS))


def name_types(traits: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each nucleus's index into `features.TYPES`, and how like a lymphocyte it is whatever its size."""
    odds, likeness = _network().run(None, {"traits": traits, "neighbours": neighbours})
    return odds.argmax(1), likeness
