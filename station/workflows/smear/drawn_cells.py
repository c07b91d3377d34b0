"""Drawn blood cells. They are caricatures of their classes, for demonstrations and tests."""

from typing import NamedTuple

import cv2
import numpy as np

MPP = 0.1  # the scale that cells are drawn at
_SIDE = 180
_Y, _X = (np.mgrid[:_SIDE, :_SIDE].astype(np.float32) - (_SIDE - 1) / 2) * MPP


class Drawing(NamedTuple):
    light: np.ndarray  # (side, side, 3) uint8: the light that passes, 255 being all of it
    parts: np.ndarray  # (side, side) uint8: 1 cytoplasm, 2 nucleus


class Look(NamedTuple):
    cell_radius_um: float
    nucleus_radius_um: float
    lobes: int = 1
    irregularity: float = 0.02  # of the nuclear outline, relative to its radius
    cleft: bool = False
    clump_um: float = 0.25  # the size of chromatin's grain
    nucleus: tuple[int, int, int] = (75, 40, 140)
    cytoplasm: tuple[int, int, int] = (170, 175, 230)
    granules: float = 0.04


LOOKS = {
    "neutrophil": Look(6.2, 1.9, lobes=3, irregularity=0.07, cytoplasm=(225, 195, 220), granules=0.22),
    "lymphocyte": Look(4.7, 3.4, cytoplasm=(195, 205, 240)),
    "monocyte": Look(7.4, 3.6, lobes=2, irregularity=0.06, nucleus=(125, 85, 170), cytoplasm=(190, 190, 215)),
    "eosinophil": Look(6.4, 2.3, lobes=2, irregularity=0.05, cytoplasm=(230, 140, 135), granules=0.3),
    "CLL": Look(3.9, 3.3, clump_um=0.4, nucleus=(55, 30, 115)),
    "FCC": Look(4.8, 4.1, irregularity=0.04, cleft=True, clump_um=0.2),
    "MCL": Look(6.6, 5.2, irregularity=0.07, clump_um=0.12, nucleus=(115, 70, 170)),
}


def _blob(
    random: np.random.Generator, radius_um: float, irregularity: float, x_um: float = 0, y_um: float = 0
) -> np.ndarray:
    """The distance from (x, y) in units of a wavy radius: the blob is where this is below 1."""
    angle = np.arctan2(_Y - y_um, _X - x_um)
    waves = sum(
        random.normal(0, 2 * irregularity / order) * np.cos(order * angle + random.uniform(0, 7))
        for order in range(2, 7)
    )
    return np.hypot(_X - x_um, _Y - y_um) / (radius_um * (1 + waves))


def _grain(random: np.random.Generator, size_um: float) -> np.ndarray:
    noise = cv2.GaussianBlur(random.standard_normal((_SIDE, _SIDE), np.float32), (0, 0), size_um / MPP)
    return np.tanh(noise / noise.std())


def _light(*layers: tuple[np.ndarray, tuple[int, int, int]]) -> np.ndarray:
    """Layers of (thickness, the colour at unit thickness), by the Beer–Lambert law."""
    density = sum(thickness[..., None] * np.log(np.array(colour) / 255) for thickness, colour in layers)
    return cv2.GaussianBlur(255 * np.exp(density), (0, 0), 0.9).round().astype(np.uint8)


def _nucleus(random: np.random.Generator, look: Look, size: float) -> np.ndarray:
    radius, turn = look.nucleus_radius_um * size, random.uniform(0, 7)
    offset = (look.cell_radius_um - look.nucleus_radius_um) * size * (0.62 if look.lobes > 1 else 0.35)
    nucleus = np.zeros((_SIDE, _SIDE), bool)
    for angle in turn + 1.35 * np.arange(look.lobes):
        nucleus |= (
            _blob(random, radius, look.irregularity, offset * np.cos(angle), offset * np.sin(angle)) < 1
        )
    if look.cleft:
        along, across = _X * np.cos(turn) + _Y * np.sin(turn), _Y * np.cos(turn) - _X * np.sin(turn)
        nucleus &= np.abs(across) > 0.22 * (along + 0.5)
    return nucleus


def leukocyte(random: np.random.Generator, look: Look) -> Drawing:
    size = random.uniform(0.94, 1.06)
    nucleus = _nucleus(random, look, size)
    cell = (_blob(random, look.cell_radius_um * size, 0.025) < 1) | nucleus
    light = _light(
        (nucleus * (1 + 0.22 * _grain(random, look.clump_um)), look.nucleus),
        ((cell & ~nucleus) * (1 + 2 * look.granules * _grain(random, 0.1)), look.cytoplasm),
    )
    return Drawing(light, cell.astype(np.uint8) + nucleus)


def red_cell(random: np.random.Generator) -> np.ndarray:
    distance = _blob(random, random.uniform(3.3, 3.8), 0.03)
    pallor = random.uniform(0.4, 0.85) * np.exp(-((distance / 0.45) ** 3))
    return _light((np.clip((1 - distance) * 12, 0, 1) * (1 - pallor), (222, 178, 192)))[40:-40, 40:-40]


def platelet(random: np.random.Generator) -> np.ndarray:
    inside = np.clip((1 - _blob(random, random.uniform(0.8, 1.3), 0.08)) * 3, 0, 1)
    return _light((inside * (1 + 0.5 * _grain(random, 0.12)), (160, 120, 195)))[65:-65, 65:-65]
