"""Fields whose nuclei have known types, and what the station sees of them after they are varied."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage, spatial

from station.workflows.tissue.features import EPITHELIAL, LYMPHOCYTE, OTHER, STROMAL, TYPES
from station.workflows.tissue.network_input import NETWORK_MPP
from station.workflows.tissue.nucleus_values import describe
from station.workflows.tissue.shape import take_census
from station.workflows.tissue.simulated_slide import GRADES, TissueSlide
from station.workflows.tissue.tiles import outline
from training.nuclei import fields
from training.nuclei.variation import photographed, restained, turn
from training.public_data import DATA, read, read_mask, rows

UNKNOWN = -1
SIDE = 320
MUSCLE_FIELD = "train_21"  # of CoNSeP; kept out, to check that smooth muscle is not called epithelium
CONSEP_TYPES = (UNKNOWN, OTHER, LYMPHOCYTE, EPITHELIAL, STROMAL)
# Model-labelled: NuInsSeg fields in which nearly every nucleus is of one type. The oesophagus stands in for
# urothelium, which no training set has.
ORGANS = {
    EPITHELIAL: {
        "human_oesophagus": (1, 3, 6, 7, *range(10, 17), 18, 22, 23, 24, 25, 27, 30, *range(34, 42), 48),
        "human_salivory": (1, 2, 3, 10, 13, 24, 25, 32, 33, 34, 35, 44),
        "human_peritoneum": (1, 2, 6, 7, 8),
        "human_pancreas": (19, 21, 22, 43, 44),
    },
    STROMAL: {
        "human_oesophagus": (5, 9, 17, 21, 33, 45),
        "human_pancreas": (4, 15, 26, 37),
        "human_salivory": (4, 9, 15, 26, 37),
        "human_pylorus": (1, 2, 3, 4, 5, 6, 7, 9),
        "human_bladder": (1, 3, *range(5, 13)),
        "human_cardia": (1, 8, 11, 12),
        "human_rectum": (6, 10, 11),
        "human_muscle": (1, 3, 6, 7, 8),
        "human_umbilical_cord": (5, 7, 8, 10, 11),
    },
    LYMPHOCYTE: {"human_tonsile": (2, 3, 6, 11, 12), "human_bladder": (4,), "human_cardia": (10,)},
    OTHER: {"human_brain": (1, 2, 3, 4, 5, 6)},
}


class Typed(NamedTuple):
    rgb: np.ndarray  # at the network's scale
    dots: np.ndarray  # (n, 2) x, y
    types: np.ndarray


class Seen(NamedTuple):
    """A row for each nucleus that the station outlines."""

    traits: np.ndarray
    neighbours: np.ndarray
    types: np.ndarray  # UNKNOWN where no dot is near
    zoom: float
    stretch: float


def breast(kept_out, limit=None):
    return [
        _typed(field.rgb, field.dots, [TYPES.index(name) for name in field.types], field.mpp)
        for field in fields.dotted_fields(kept_out, limit)
    ]


def colon(kept_out, limit=None):
    folder = "nuclei/consep"
    out = fields.KEPT_OUT["consep"] | {MUSCLE_FIELD}
    chosen = [row for row in rows(folder) if (Path(row["path"]).stem in out) == kept_out]
    found = []
    for row in chosen[:limit]:
        labels = read_mask(folder, row)
        painted = cv2.imread(DATA / folder / "types" / Path(row["mask"]).name, cv2.IMREAD_UNCHANGED)
        types = np.take(CONSEP_TYPES, ndimage.maximum(painted, labels, np.unique(labels)[1:]))
        found.append(_typed(read(folder, row), _centres(labels), types, fields.TRUE_MPP["consep"]))
    return found


def organs(limit=None):
    folder, found = "nuclei/nuinsseg", []
    for row in rows(folder):
        organ, number = Path(row["path"]).stem.rsplit("_", 1)
        for kind, numbers in ORGANS.items():
            if int(number) in numbers.get(organ, ()) and len(found) != limit:
                dots, rgb = _centres(read_mask(folder, row)), fields.whitened(read(folder, row))
                found.append(_typed(rgb, dots, [kind] * len(dots), fields.TRUE_MPP["nuinsseg"]))
    return found


def drawn(count, rng):
    """Simulated urothelium, from round nuclei to spindly ones."""
    found = []
    for seed in range(1000, 1000 + count):  # the demonstration's patients have low seeds
        label = str(rng.choice(list(GRADES)))
        grade = GRADES[label]._replace(elongation=rng.uniform(1.2, 2.4), darkness=rng.uniform(0.7, 1.2))
        slide = TissueSlide(label, seed, grade._replace(radius_um=grade.radius_um * rng.uniform(0.75, 1.05)))
        corner, side = rng.uniform(0, 150, 2).round(), 448
        nuclei = slide.nuclei(*(start + np.array([0, side * NETWORK_MPP]) for start in corner))
        dots = (nuclei.outlines_um.mean(1) - corner) / NETWORK_MPP
        found.append(Typed(slide.view(*corner, side, side, NETWORK_MPP), dots, nuclei.types))
    return found


def coarse(field, rng):
    """As at low power, where dense epithelium is a dark band and easily taken for lymphocytes."""
    zoom, rgb = (
        1 / rng.uniform(2.2, 3.6),
        cv2.convertScaleAbs((field.rgb / 255) ** rng.uniform(1, 2.5), alpha=255),
    )
    small = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return field._replace(rgb=cv2.resize(small, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC))


def _centres(labels):
    return take_census(labels.astype(np.int32), np.zeros(labels.shape, np.uint8)).centres


def _typed(rgb, dots, types, mpp):
    zoom = mpp / NETWORK_MPP
    rgb = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return Typed(rgb, (dots + 0.5) * zoom - 0.5, np.array(types, int))


def varied(field, rng):
    """A crop, perhaps stretched until round nuclei are spindles, and perhaps at quite the wrong scale."""
    zoom = np.exp(rng.uniform(-0.45, 0.45) if rng.random() < 0.3 else rng.normal(0, 0.1))
    stretch = rng.uniform(1.2, 1.9) if rng.random() < 0.35 else 1.0
    along = turn(rng)
    linear = zoom * along @ np.diag([stretch**0.5, stretch**-0.5]) @ along.T
    size = np.array(field.rgb.shape[1::-1])
    side = int(min(SIDE, 1.15 * zoom * size.min()))
    spare = np.maximum(size - side / zoom, 0)
    shift = side / 2 - linear @ (size / 2 + spare * rng.uniform(-0.5, 0.5, 2))
    rgb = cv2.warpAffine(
        field.rgb, np.column_stack([linear, shift]), (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    )
    if rng.random() < 0.65:
        rgb = photographed(restained(rgb, rng, strength=0.6), rng)
    return seen(Typed(rgb, field.dots @ linear.T + shift, field.types), zoom, stretch)


def seen(field, zoom=1.0, stretch=1.0):
    """None for a picture without nuclei."""
    labels, looks, _ = outline(field.rgb, NETWORK_MPP)
    if not len(looks) or not len(field.dots):
        return None
    grey = cv2.cvtColor(field.rgb, cv2.COLOR_RGB2GRAY)
    census = take_census(labels, grey)
    found = describe(grey, labels, census, NETWORK_MPP, NETWORK_MPP, looks[census.ids - 1])
    distances, nearest = spatial.KDTree(field.dots).query(census.centres)
    types = np.where(distances < np.sqrt(census.area / np.pi) + 1, field.types[nearest], UNKNOWN)
    return Seen(found.traits, found.neighbours, types, zoom, stretch)
