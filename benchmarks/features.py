"""Microseconds a nucleus on one core: all our features, beside fewer by nyxus and scikit-image."""

import sys
import time

import cv2
import numpy as np
from skimage.feature import graycomatrix, graycoprops
from skimage.measure import regionprops

from benchmarks.common import PEERS, monuseg
from station.imaging.frame import Frame
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.workflow import build

FIELDS, REPEATS = 8, 5
# Of the paper's 36, with co-occurrence at one distance where the paper has two.
NYXUS_FEATURES = [
    "AREA_PIXELS_COUNT",
    "PERIMETER",
    "CIRCULARITY",
    "SOLIDITY",
    "MEAN",
    "VARIANCE",
    "SKEWNESS",
    "KURTOSIS",
    "*ALL_GLCM*",
]


def fields():
    """The 768×576 crops of MoNuSeg that hold nearest to 250 marked nuclei."""
    frames, truths = monuseg()
    marked = np.array([len(np.unique(truth[:576, :768])) for truth in truths])
    for index in np.argsort(np.abs(marked - 250))[:FIELDS]:
        yield Frame(frames[index].rgb[:576, :768].copy(), 0.25)


def by_scikit_image(grey, labels):
    rows = []
    for nucleus in regionprops(labels, grey):
        levels = np.where(nucleus.image, nucleus.image_intensity // 16 + 1, 0)
        matrices = graycomatrix(levels, [1, 3], np.arange(4) * np.pi / 4, 17, symmetric=True)[1:, 1:]
        texture = [graycoprops(matrices, name) for name in ("ASM", "contrast", "correlation", "homogeneity")]
        rows.append((nucleus.area, nucleus.perimeter, nucleus.solidity, nucleus.intensity_std, texture))
    return rows


def cpu_seconds(work, *arguments):
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def run():
    default, paper = build(TissueSettings()), build(TissueSettings(method="paper"))
    sys.path.append(PEERS)
    from nyxus import Nyxus

    nyxus = Nyxus(NYXUS_FEATURES, n_feature_calc_threads=1, coarse_gray_depth=16)
    seconds, nuclei = np.zeros(4), 0
    for frame in fields():
        objects = default.segment(frame)
        grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
        nuclei += int(objects.labels.max())
        seconds += [
            cpu_seconds(default.measure, frame, objects),
            cpu_seconds(paper.measure, frame, objects),
            cpu_seconds(nyxus.featurize, grey, objects.labels),
            cpu_seconds(by_scikit_image, grey, objects.labels),
        ]
    ours, ours_paper, theirs, scikit_image = (seconds / nuclei * 1e6).tolist()
    return {
        "nuclei a field": nuclei // FIELDS,
        "default features, µs a nucleus": round(ours, 1),
        "the paper's 36, µs a nucleus": round(ours_paper, 1),
        "nyxus, µs a nucleus": round(theirs),
        "scikit-image, µs a nucleus": round(scikit_image),
        "default features, times as fast as nyxus": round(theirs / ours, 1),
    }
