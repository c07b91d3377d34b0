"""Single cells with their masks, and scenes composed from them."""

from typing import NamedTuple

import cv2
import numpy as np

from training.smear import augment


class Cell(NamedTuple):
    rgb: np.ndarray  # the whole picture that it is in
    parts: np.ndarray  # of this cell alone
    centre: np.ndarray
    diameter_px: float
    label: str


def cells_of(pictures):
    cells = []
    for rgb, parts, label in pictures:
        count, pieces, statistics, centres = cv2.connectedComponentsWithStats((parts > 0).view(np.uint8))
        for piece in range(1, count):
            if (area := statistics[piece, cv2.CC_STAT_AREA]) > (250 if label == "platelet" else 1200):
                own = parts if count == 2 else parts * (pieces == piece)
                cells.append(Cell(rgb, own, centres[piece], (area / 0.785) ** 0.5, label))
    return cells


def pick(random, things):
    return things[random.integers(len(things))]


def view_of(random, cell, zoom, side, shift_px, stretch=0.06):
    """The optical density and parts of a cell, turned at random and moved from the middle."""
    matrix = augment.placement(random, cell.centre, zoom, side, stretch)
    matrix[:, 2] += shift_px
    return augment.density(augment.warp_picture(cell.rgb, matrix, side)), augment.warp_mask(
        cell.parts, matrix, side
    )


def red_cells(random, fields, zoom, side):
    """The optical density of a view that holds no leukocyte."""
    while True:
        rgb, parts, _ = pick(random, fields)
        matrix = augment.placement(random, random.uniform(0.2, 0.8, 2) * parts.shape[::-1], zoom, side)
        cell = cv2.warpAffine(
            parts, matrix, (side, side), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
        )
        if (cell > 0).mean() < 0.1:
            stain = augment.density(augment.warp_picture(rgb, matrix, side, cv2.BORDER_REFLECT))
            stain[cv2.dilate(cell, np.ones((7, 7))) > 0] = 0
            return stain


def pasted(under, over, mask):
    return under + augment.soft(mask) * (over - under)


def with_neighbour(random, stain, parts, radius_px, neighbour, zoom):
    """Puts another cell beside the middle one, touching it or nearly."""
    angle = random.uniform(0, 2 * np.pi)
    distance = (radius_px + neighbour.diameter_px * zoom / 2) * random.uniform(0.82, 1.15)
    other, its_parts = view_of(
        random, neighbour, zoom, len(stain), distance * np.array([np.cos(angle), np.sin(angle)])
    )
    return pasted(stain, other, (its_parts > 0) & (parts == 0))
