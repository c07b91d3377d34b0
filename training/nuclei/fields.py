"""The labelled fields that the network learns from, and those kept out to choose by."""

import csv
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from training.public_data import DATA, read, read_mask, rows

SETS = ("consep", "tnbc", "nuinsseg")
TRUE_MPP = {"consep": 0.275, "tnbc": 0.25, "nuinsseg": 0.18}  # NuInsSeg's nuclei are 1.4× its nominal scale
KEPT_OUT = {
    "consep": {"test_1", "test_5", "test_9", "test_13"},  # the set names no slides, so these are fields
    "tnbc": {"02", "10"},
    "nuinsseg": {"human cardia", "human lung", "human melanoma"},
}


class Field(NamedTuple):
    rgb: np.ndarray  # glass is white
    labels: np.ndarray
    depth: np.ndarray  # uint8: 0 at a nucleus's edge, 255 at its deepest point
    single: np.ndarray  # by id: False where the id may cover several nuclei
    centres: np.ndarray  # (n, 2) x, y
    areas: np.ndarray  # (n,) in µm²
    mpp: float


class Dotted(NamedTuple):
    rgb: np.ndarray
    dots: np.ndarray  # (n, 2) x, y
    types: list[str]
    mpp: float


def read_set(name, kept_out):
    """Yields (slide, rgb, labels) as published."""
    folder = f"nuclei/{name}"
    for row in rows(folder):
        slide = row["slide"] or Path(row["path"]).stem
        if (slide in KEPT_OUT[name]) == kept_out:
            yield slide, read(folder, row), read_mask(folder, row)


def training_fields(name, limit=None):
    published = islice(read_set(name, kept_out=False), limit)
    return [_prepare(name, rgb, labels) for _, rgb, labels in published if labels.any()]


def dotted_fields(kept_out, limit=None):
    """BRCA-M2C. Every fourth patient is kept out."""
    folder, found = "nuclei/brca-m2c", []
    out = sorted({row["patient"] for row in rows(folder)})[::4]
    for row in [row for row in rows(folder) if (row["patient"] in out) == kept_out][:limit]:
        with (DATA / folder / row["dots"]).open() as table:
            dots = list(csv.DictReader(table))
        places = np.array([(float(dot["x"]), float(dot["y"])) for dot in dots])
        found.append(Dotted(read(folder, row), places, [dot["type"] for dot in dots], float(row["mpp"])))
    return found


def whitened(rgb):
    """NuInsSeg was taken with a dim lamp, and so finely that sampling it would alias."""
    white = np.maximum(np.percentile(rgb[::4, ::4], 99.5, axis=(0, 1)), (175, 165, 160))
    return cv2.GaussianBlur(cv2.transform(rgb, np.diag(245 / white)), (0, 0), 0.6)


def _prepare(name, rgb, labels):
    depth = np.zeros(labels.shape, np.uint8)
    single = np.ones(labels.max() + 1, bool)
    centres, areas = [], []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None:
            continue
        inside = labels[box] == label
        distance = cv2.distanceTransform(np.pad(inside, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
        depth[box][inside] = 255 * distance[inside] / distance.max()
        points = cv2.findNonZero(inside.astype(np.uint8)).reshape(-1, 2)
        centres.append(points.mean(0) + np.array([box[1].start, box[0].start]))
        areas.append(len(points) * TRUE_MPP[name] ** 2)
        if name == "tnbc":  # gives touching nuclei one id
            single[label] = len(points) > 0.93 * cv2.contourArea(cv2.convexHull(points))
    rgb = whitened(rgb) if name == "nuinsseg" else rgb
    return Field(rgb, labels, depth, single, np.array(centres), np.array(areas), TRUE_MPP[name])
