"""Drawing one cell and its nucleus, given a point in it."""

from typing import NamedTuple

import cv2
import numpy as np

from station.imaging.resize import resized
from station.workflows.smear import networks
from station.workflows.smear.crops import absorbed, window
from station.workflows.smear.descriptor import Reading

_SIDE = 96
_FIRST_LOOK_UM = 24
_LEAST_LOOK_UM = 10
_WELL_FRAMED = 0.75  # of the first look: for so large a cell a second moves its area by under 1%
_NUCLEUS_LOGIT = 0.7  # even odds draws a blurred nucleus too large
_LEAST_LOBE = 0.015  # of the cell's area; anything smaller is a granule


class Cell(NamedTuple):
    """A patch of the picture's parts. It may overhang the picture."""

    left: int
    top: int
    parts: np.ndarray  # uint8: 1 cytoplasm, 2 nucleus
    glass: np.ndarray | None = None  # round it, once that is known
    reading: Reading | None = None

    @property
    def centre(self) -> np.ndarray:
        return centroid(self.parts) + np.array([self.left, self.top])


def centroid(mask: np.ndarray) -> np.ndarray:
    moments = cv2.moments(mask.view(np.uint8), binaryImage=True)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def middle_piece(mask: np.ndarray) -> np.ndarray:
    """The piece of a mask that most fills its middle, without holes."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    middle = np.array(mask.shape[::-1]) / 2

    def claim(outline: np.ndarray) -> float:
        away = max(-cv2.pointPolygonTest(outline, middle.tolist(), True), 0) / middle.max()
        return cv2.contourArea(outline) * np.exp(-8 * away)

    piece = np.zeros(mask.shape, np.uint8)
    return cv2.drawContours(piece, [max(outlines, key=claim)], -1, 1, -1) if outlines else piece


def large_pieces(mask: np.ndarray, least_px: float) -> np.ndarray:
    """A mask without its small connected pieces."""
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return (pieces > 0) & (statistics[:, cv2.CC_STAT_AREA] >= least_px)[np.asarray(pieces, np.int32)]


def _look(rgb: np.ndarray, glass: np.ndarray, centre: np.ndarray, side: int, views: int) -> Cell | None:
    left, top = (round(value - (side - 1) / 2) for value in centre)
    crop = resized(window(rgb, left, top, side, glass), _SIDE, _SIDE)
    turned = np.stack([np.rot90(crop, turn) for turn in range(views)])
    outputs = networks.run("outliner", absorbed(turned, glass))[0]
    logits = np.mean([np.rot90(output, -turn, (1, 2)) for turn, output in enumerate(outputs)], axis=0)
    cell, nucleus = resized(logits[0], side, side) > 0, resized(logits[1], side, side) > _NUCLEUS_LOGIT
    within = window(np.broadcast_to(np.uint8(1), rgb.shape[:2]), left, top, side, np.zeros(1))
    piece = middle_piece(cell & (within > 0))
    if (area := np.count_nonzero(piece)) < (side / 20) ** 2:
        return None
    return Cell(left, top, piece + large_pieces(piece * nucleus, _LEAST_LOBE * area))


def _meets_edge(parts: np.ndarray) -> bool:
    return bool(np.count_nonzero(parts[2:-2, 2:-2]) < np.count_nonzero(parts))


def outline(rgb: np.ndarray, glass: np.ndarray, point: np.ndarray, mpp: float, views: int = 4) -> Cell | None:
    """A first look finds the cell's extent; a second, framed on the cell, draws it from quarter turns."""
    rough = _look(rgb, glass, point, round(_FIRST_LOOK_UM / mpp), views=1)
    if rough is None:
        return None
    diameter = 2 * np.sqrt(np.count_nonzero(rough.parts) / np.pi)
    side = max(1.5 * diameter, 1.15 * max(cv2.boundingRect(rough.parts)[2:]), _LEAST_LOOK_UM / mpp)
    if views == 1 and _WELL_FRAMED <= side / len(rough.parts) <= 1 and not _meets_edge(rough.parts):
        return rough
    return _look(rgb, glass, rough.centre, round(side), views)
