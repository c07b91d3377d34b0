"""The simulated smear: an endless film of red cells, platelets and drawn leukocytes."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from station.errors import StationError
from station.imaging.resize import resized
from station.workflows.smear import drawn_cells

CLASSES = ("CLL", "FCC", "MCL", "normal")
_GLASS = (246, 240, 236)
_BLOCK_UM = 36  # the film is laid out in blocks, each with 4 × 4 places and at most one leukocyte
_PLACES_UM = (np.array(list(product(range(4), repeat=2))) + 0.5) * _BLOCK_UM / 4
_VARIANTS = {"red": 16, "platelet": 4, "leukocyte": 48}  # drawings of each kind on one slide
# A normal film repeats these. In a lymphoma's, they are a fifth of the leukocytes.
_NORMAL = ["neutrophil"] * 9 + ["lymphocyte"] * 5 + ["monocyte", "eosinophil"]


class _Placed(NamedTuple):
    kind: str
    variant: int
    x_um: float
    y_um: float


@lru_cache(maxsize=20_000)
def _block(seed: int, column: int, row: int) -> list[_Placed]:
    random = np.random.default_rng([seed, column % 2**32, row % 2**32])
    places = _PLACES_UM + random.uniform(-1.7, 1.7, _PLACES_UM.shape)
    kinds = random.choice(["red", "platelet", ""], len(places), p=[0.86, 0.05, 0.09])
    cells = list(zip(kinds.tolist(), places, strict=True))
    if random.random() < 0.6:
        centre = _BLOCK_UM / 2 + random.uniform(-7, 7, 2)
        cells = [cell for cell in cells if np.hypot(*(cell[1] - centre)) > 9] + [("leukocyte", centre)]
    return [
        _Placed(kind, int(random.integers(_VARIANTS[kind])), column * _BLOCK_UM + x, row * _BLOCK_UM + y)
        for kind, (x, y) in cells
        if kind
    ]


@lru_cache(maxsize=512)
def _drawing(label: str, seed: int, kind: str, variant: int, mpp: float) -> drawn_cells.Drawing:
    random = np.random.default_rng([seed, CLASSES.index(label), variant])
    if kind == "leukocyte":
        abnormal = label != "normal" and variant % 5
        look = drawn_cells.LOOKS[label if abnormal else _NORMAL[variant % len(_NORMAL)]]
        light, parts = drawn_cells.leukocyte(random, look)
    else:
        light = drawn_cells.red_cell(random) if kind == "red" else drawn_cells.platelet(random)
        parts = np.zeros(light.shape[:2], np.uint8)
    side = max(1, round(len(light) * drawn_cells.MPP / mpp))
    parts = cv2.resize(parts, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
    return drawn_cells.Drawing(resized(light, side, side), parts)


class SmearSlide:
    classes: tuple[str, ...] = CLASSES
    mpp = 0.2

    def __init__(self, label: str, seed: int) -> None:
        self.label, self._seed = label, seed % 2**63

    def view(self, x_um: float, y_um: float, width: int, height: int, mpp: float) -> np.ndarray:
        picture = np.tile(np.array(_GLASS, np.uint8), (height, width, 1))
        for place, drawing in self._in_view(x_um, y_um, width, height, mpp):
            picture[place] = cv2.multiply(picture[place], drawing.light, scale=1 / 255)
        return picture

    def truth(self, x_um: float, y_um: float, width: int, height: int, mpp: float) -> np.ndarray:
        labels, count = np.zeros((height, width), np.int32), 0
        for place, drawing in self._in_view(x_um, y_um, width, height, mpp):
            if drawing.parts.any():
                count += 1
                labels[place][drawing.parts > 0] = count
        return labels

    def parts(self, x_um: float, y_um: float, width: int, height: int, mpp: float) -> np.ndarray:
        """1 cytoplasm and 2 nucleus, for the same view."""
        parts = np.zeros((height, width), np.uint8)
        for place, drawing in self._in_view(x_um, y_um, width, height, mpp):
            parts[place] |= drawing.parts
        return parts

    def _in_view(
        self, x_um: float, y_um: float, width: int, height: int, mpp: float
    ) -> Iterator[tuple[tuple[slice, slice], drawn_cells.Drawing]]:
        """Each visible cell's place in the picture, and as much of its drawing as falls there."""

        def blocks(start_um: float, pixels: int) -> range:
            return range(
                int((start_um - 4) // _BLOCK_UM), int((start_um + pixels * mpp + 4) // _BLOCK_UM) + 1
            )

        for row, column in product(blocks(y_um, height), blocks(x_um, width)):
            for cell in _block(self._seed, column, row):
                light, parts = _drawing(self.label, self._seed, cell.kind, cell.variant, mpp)
                side = len(light)
                left = round(cell.x_um / mpp - side / 2) - round(x_um / mpp)
                top = round(cell.y_um / mpp - side / 2) - round(y_um / mpp)
                if -side < left < width and -side < top < height:
                    visible = np.s_[max(-top, 0) : height - top, max(-left, 0) : width - left]
                    place = slice(max(top, 0), top + side), slice(max(left, 0), left + side)
                    yield place, drawn_cells.Drawing(light[visible], parts[visible])


def build(label: str | None, seed: int) -> SmearSlide:
    if label is not None and label not in CLASSES:
        raise StationError(f"the simulated smear has no class {label!r}: expected {', '.join(CLASSES)}")
    return SmearSlide(label or "MCL", seed)
