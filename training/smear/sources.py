"""The pictures that the networks learn from, white-balanced and, unless said, at 0.1 µm/px."""

import pickle
import zlib
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from station.imaging.resize import resized
from station.workflows.smear import drawn_cells, lighting, simulated_slide
from station.workflows.smear.crops import window
from station.workflows.smear.outliner import centroid, middle_piece, outline
from training.public_data import read, read_mask, rows

MPP = 0.1
GLASS = 240
UNSURE = 3  # beside 1 cytoplasm and 2 nucleus: inside the cell, part unknown
# No set states its scale. These take a red cell as 7.2 µm.
SCALES = {
    "pbc": 0.1,
    "bccd": 0.07,
    "raabin": 0.12,
    "bcisc": 0.12,
    "marrow": 0.088,
    "bcisc-fields": 0.12,
    "red-cells": 0.17,
    "eyepiece": 0.58,
}
LABORATORIES = ("pbc", "bccd", "raabin", "bcisc", "marrow")  # those whose cells have classes
HOLDS_LEUKOCYTES = "images/3836581231.jpg"  # the one such field of red-cells (model-labelled)
NAMES = {"ig": "immature granulocyte", "promyelocyte": "immature granulocyte", "not identifiable": "damaged"}


class Picture(NamedTuple):
    rgb: np.ndarray
    parts: np.ndarray
    label: str


def kept_out(name, row):
    """Whether a row is never trained on: by slide where the set names it, and else by picture."""
    one_in = 4 if name in ("eyepiece", "red-cells") else 6
    return zlib.crc32(row.get("patient", row["path"]).encode()) % one_in == 0


def centres_of(row):
    return np.array([place.split(":") for place in row["leukocytes"].split()], float).reshape(-1, 2)


def balanced(rgb):
    rgb = lighting.without_surround(rgb, lighting.lit_area(rgb))
    return cv2.transform(rgb, np.diag(GLASS / lighting.glass_colour(rgb)))


def _parts_at(rgb, point):
    """The parts of the cell at a point, as the shipped outliner draws them: model-labelled."""
    cell = outline(rgb, np.full(3, GLASS), point, MPP)
    if cell is None:
        return np.zeros(rgb.shape[:2], np.uint8)
    height, width = rgb.shape[:2]
    return window(cell.parts, -cell.left, -cell.top, max(height, width), np.zeros(1))[:height, :width]


def _picture(name, row):
    rgb, label = read(f"blood/{name}", row), row.get("label", "")
    size = [round(side * SCALES[name] / MPP) for side in rgb.shape[1::-1]]
    rgb = balanced(resized(rgb, *size))
    if "mask" in row:
        parts = cv2.resize(read_mask(f"blood/{name}", row), size, interpolation=cv2.INTER_NEAREST_EXACT)
    else:
        parts = _parts_at(rgb, (np.array(size) - 1) / 2)
    if name == "bcisc" and parts.any():  # its masks are of whole cells
        cell = middle_piece(parts > 0)
        parts = cell + cell * (_parts_at(rgb, centroid(cell)) == 2)
    if label == "basophil" and name != "bccd":  # granules hide the nucleus
        parts = (parts > 0) * np.uint8(UNSURE)
    return Picture(rgb, parts, NAMES.get(label, label))


def holds_middle(parts):
    return parts[len(parts) // 2, parts.shape[1] // 2] > 0


def _tidy(parts):
    if not holds_middle(parts):
        return False
    area, hull = np.count_nonzero(parts), cv2.contourArea(cv2.convexHull(cv2.findNonZero(parts)))
    return area > 0.94 * hull and area * MPP**2 < 300 and np.hypot(*(centroid(parts) - len(parts) / 2)) < 25


def _disc(parts):
    return cv2.circle(np.zeros_like(parts), (len(parts) // 2,) * 2, round(8.5 / MPP), UNSURE, -1)


def outlined(pictures):
    """Those whose masks follow the cell."""
    return [one for one in pictures if one.label == "basophil" or one.parts.max() < UNSURE]


class Sources(NamedTuple):
    work: Path  # keeps the outlined pictures between runs
    without: tuple[str, ...] = ()  # laboratories to leave out
    most: int | None = None  # pictures of each set, for a quick trial

    def rows(self, name):
        table = [row for row in rows(f"blood/{name}") if not kept_out(name, row)]
        table = [row for row in table if row["path"] != HOLDS_LEUKOCYTES]
        return [] if name.removesuffix("-fields") in self.without else table[: self.most]

    def laboratory(self, name):
        cache = self.work / f"{name}-{len(self.rows(name))}.pickle"
        if not cache.exists():
            cache.write_bytes(pickle.dumps([_picture(name, row) for row in self.rows(name)]))
        pictures = pickle.loads(cache.read_bytes())
        if name == "marrow":  # in a crowd the outliner can run over the neighbours
            return [one if _tidy(one.parts) else one._replace(parts=_disc(one.parts)) for one in pictures]
        return [one for one in pictures if name != "bcisc" or holds_middle(one.parts)]

    def red_cells(self):
        """Fields without leukocytes, and bccd's, whose leukocytes are masked."""
        fields = []
        for row in self.rows("red-cells"):
            rgb = cv2.resize(read("blood/red-cells", row), None, None, *[SCALES["red-cells"] / MPP] * 2)
            fields.append(Picture(balanced(rgb), np.zeros(rgb.shape[:2], np.uint8), ""))
        return fields + self.laboratory("bccd")[::5]

    def tissue(self):
        """H&E sections, each with its own µm/px."""
        chosen = [("nuinsseg", 2, 0.2), ("tnbc", 1, 0.25), ("consep", 1, 0.25), ("brca-m2c", 1, 0.5)]
        return [
            (balanced(read(f"nuclei/{name}", row)), mpp)
            for name, step, mpp in chosen
            for row in rows(f"nuclei/{name}")[::step][: self.most]
        ]

    def drawn_fields(self, side=1100):
        """Views of the simulated smear."""
        view = 0, 0, side, side, MPP
        slides = [simulated_slide.build(label, 1000 + seed) for seed in range(3) for label in _SIMULATED]
        return [Picture(balanced(one.view(*view)), one.parts(*view), "") for one in slides[: self.most]]

    def drawn_cells(self):
        """The simulated smear's cells. Those of its lymphomas are lymphocytes."""
        random = np.random.default_rng(0)
        return [
            _drawn(random, look, "lymphocyte" if name in _SIMULATED else name)
            for name, look in drawn_cells.LOOKS.items()
            for _ in range(self.most or 20)
        ]

    def invented_cells(self):
        """Drawn cells of any build and colour: lobes far apart, cytoplasm from clear to dark."""
        random, pictures = np.random.default_rng(0), []
        for _ in range(self.most or 400):
            radius, lobes = random.uniform(4.5, 7.8), int(random.choice([1, 2, 2, 3, 3, 4]))
            dark = random.uniform([0.5, 1.1, 0.3], [1.4, 2.4, 1.0])
            pale = dark * np.clip(random.uniform(0.05, 0.65) + random.normal(0, 0.07, 3), 0.02, 1)
            share = random.uniform(0.5, 0.85) if lobes == 1 else random.uniform(0.2, 0.4)
            look = drawn_cells.Look(
                cell_radius_um=radius,
                nucleus_radius_um=radius * share,
                lobes=lobes,
                irregularity=random.uniform(0.03, 0.15),
                clump_um=random.uniform(0.15, 0.8),
                nucleus=tuple(255 * np.exp(-dark)),
                cytoplasm=tuple(255 * np.exp(-pale)),
                granules=random.uniform(0, 0.25),
            )
            pictures.append(_drawn(random, look, "invented"))
        return pictures


_SIMULATED = simulated_slide.CLASSES


def _drawn(random, look, label):
    light, parts = drawn_cells.leukocyte(random, look)
    return Picture(cv2.convertScaleAbs(light, alpha=GLASS / 255), parts, label)
