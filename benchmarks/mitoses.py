"""How real mitoses from other scanners rank among ordinary nuclei."""

import numpy as np

from benchmarks.common import monuseg
from benchmarks.tissue_types import measured
from station.workflows.tissue.galleries import LEAST_CANDIDATE
from training.public_data import read, rows

NEAR_UM = 5


def middle_score(rgb, mpp):
    """That of the nucleus nearest to the middle; -1 where none was outlined there."""
    found = measured(rgb, mpp)
    distances = np.hypot(*(found.centres - np.array(rgb.shape[1::-1]) / 2).T) * mpp
    return found.column("mitosis")[distances.argmin()] if (distances < NEAR_UM).any() else -1


def run():
    name = "mitoses/tcga-breast"
    mitoses = np.array([middle_score(read(name, row), float(row["mpp"])) for row in rows(name)])
    ordinary = np.concatenate([measured(each.rgb, each.mpp).column("mitosis") for each in monuseg()[0]])
    return {
        "mitoses": len(mitoses),
        "outlined": round(np.mean(mitoses >= 0), 3),
        "above all but 0.5% of MoNuSeg's nuclei": round(np.mean(mitoses > np.quantile(ordinary, 0.995)), 3),
        "above all but 2%": round(np.mean(mitoses > np.quantile(ordinary, 0.98)), 3),
        "candidates among mitoses": round(np.mean(mitoses >= LEAST_CANDIDATE), 3),
        "candidates among MoNuSeg's nuclei": round(np.mean(ordinary >= LEAST_CANDIDATE), 4),
    }
