"""The pictures that the networks learn from, all white-balanced and at 0.1 µm/px."""

import zlib
from typing import NamedTuple

import cv2
import numpy as np

from station.imaging.resize import resized
from station.workflows.smear import drawn_cells, simulated_slide
from station.workflows.smear.crops import glass_colour
from training.public_data import read, read_mask, rows
from training.smear.first_masks import first_mask

MPP = 0.1  # pbc's own, taking a red cell as 7.2 µm
BCCD_MPP = 0.07  # by the same ruler
GLASS = 240


class Picture(NamedTuple):
    rgb: np.ndarray
    parts: np.ndarray | None  # None where there is no mask to trust
    label: str


def kept_out(row):
    """About one picture in six of pbc and bccd is never trained on. Neither set names its patients."""
    return zlib.crc32(row["path"].encode()) % 6 == 0


def balanced(rgb):
    return cv2.transform(rgb, np.diag(GLASS / glass_colour(rgb)))


def prepare_pbc(work):
    training = [row for row in rows("blood/pbc") if not kept_out(row)]
    pictures = np.array([balanced(read("blood/pbc", row)) for row in training])
    labels = np.array([row["label"] for row in training])
    masks = [first_mask(rgb, label) for rgb, label in zip(pictures, labels, strict=True)]
    np.save(work / "pbc.npy", pictures)
    np.save(work / "labels.npy", labels)
    np.save(work / "masks.npy", [np.zeros((224, 224), np.uint8) if mask is None else mask for mask in masks])


def pbc(work):
    columns = (np.load(work / f"{name}.npy") for name in ("pbc", "masks", "labels"))
    return [
        Picture(rgb, parts if parts.any() else None, str(label))
        for rgb, parts, label in zip(*columns, strict=True)
    ]


def bccd():
    size = round(640 * BCCD_MPP / MPP), round(480 * BCCD_MPP / MPP)
    return [
        Picture(
            balanced(resized(read("blood/bccd", row), *size)),
            cv2.resize(read_mask("blood/bccd", row), size, interpolation=cv2.INTER_NEAREST_EXACT),
            row["label"],
        )
        for row in rows("blood/bccd")
        if not kept_out(row)
    ]


def drawn(side=1100):
    slides = [
        simulated_slide.build(label, 1000 + seed) for label in simulated_slide.CLASSES for seed in range(4)
    ]
    view = 0, 0, side, side, MPP
    return [Picture(balanced(one.view(*view)), one.parts(*view), one.label) for one in slides]


def invented(count=1200):
    """Drawn cells of any build and colour: lobes far apart, cytoplasm from clear to dark."""
    random, pictures = np.random.default_rng(0), []
    for _ in range(count):
        radius, lobes = random.uniform(4.5, 7.8), int(random.choice([1, 2, 2, 3, 3, 4]))
        dark = random.uniform([0.5, 1.1, 0.3], [1.4, 2.4, 1.0])
        pale = dark * np.clip(random.uniform(0.05, 0.65) + random.normal(0, 0.07, 3), 0.02, 1)
        look = drawn_cells.Look(
            cell_radius_um=radius,
            nucleus_radius_um=radius
            * (random.uniform(0.5, 0.85) if lobes == 1 else random.uniform(0.2, 0.4)),
            lobes=lobes,
            irregularity=random.uniform(0.03, 0.15),
            clump_um=random.uniform(0.15, 0.8),
            nucleus=tuple(255 * np.exp(-dark)),
            cytoplasm=tuple(255 * np.exp(-pale)),
            granules=random.uniform(0, 0.25),
        )
        light, parts = drawn_cells.leukocyte(random, look)
        pictures.append(Picture(cv2.convertScaleAbs(light, alpha=GLASS / 255), parts, "invented"))
    return pictures


def tissue():
    """H&E sections at their own 0.25 µm/px, which the finder learns to tell from blood."""
    chosen = [("nuclei/nuinsseg", 4), ("nuclei/tnbc", 1), ("nuclei/consep", 1)]
    return [balanced(read(name, row)) for name, step in chosen for row in rows(name)[::step]]
