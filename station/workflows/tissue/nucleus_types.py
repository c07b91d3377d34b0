"""Names each nucleus's type, from how it and its neighbours look. docs/models.md describes the network."""

import functools
from pathlib import Path

import numpy as np

from station.support.inference import open_network
from station.workflows.tissue.features import EPITHELIAL

WEIGHTS = Path(__file__).with_name("types.onnx")
# Log odds. To drop tumour from a grade is worse than to let a few other nuclei in.
EPITHELIAL_LEAD = 0.4

_network = functools.cache(lambda: open_network(WEIGHTS))


def name_types(traits: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each nucleus's index into `features.TYPES`, and how like a lymphocyte it is whatever its size."""
    odds, likeness = _network().run(None, {"traits": traits, "neighbours": neighbours})
    odds[:, EPITHELIAL] += EPITHELIAL_LEAD
    return odds.argmax(1), likeness
