"""A picture's nuclei, with what the segmenter learnt on the way."""

import msgspec
import numpy as np

from station.imaging.region import Region
from station.workflows.protocol import Objects


class TissueObjects(Objects):
    # A row a nucleus: the network's activations within it, then its colours and `cytoplasm.describe`.
    looks: np.ndarray = msgspec.field(default_factory=lambda: np.zeros((0, 0), np.float32))
    region: Region | None = None  # the part of the picture that was looked at
    notes: tuple[str, ...] = ()
