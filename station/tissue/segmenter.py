"""The default nucleus segmenter. docs/models/nuclei.md describes the method."""

import numpy as np

from station.imaging.frame import Frame
from station.tissue.network_version import EMBEDDING_SIZE
from station.tissue.scale_search import find_mpp
from station.tissue.tiling import outline
from station.workflow import Objects

COARSEST_MPP = 3.0


def segment_nuclei(frame: Frame) -> Objects:
    """Every nucleus in the frame, those cut by its border included."""
    mpp = frame.mpp or find_mpp(frame.rgb)
    if mpp > COARSEST_MPP:
        return Objects(
            np.zeros(frame.rgb.shape[:2], np.int32),
            working_mpp=mpp,
            problem=f"At {mpp:.3g} µm per pixel the picture is too coarse to show nuclei",
            extras={"embedding": np.zeros((0, EMBEDDING_SIZE), np.float32)},
        )
    nuclei = outline(frame.rgb, mpp)
    return Objects(nuclei.labels, working_mpp=mpp, extras={"embedding": nuclei.embeddings})
