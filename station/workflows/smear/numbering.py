"""The cells that a search found, as the numbered objects of a picture."""

import cv2
import numpy as np

from station.workflows.smear.cell_types import OUTPUTS
from station.workflows.smear.columns import LEARNED_SIZE
from station.workflows.smear.crops import window
from station.workflows.smear.descriptor import describe
from station.workflows.smear.leukocytes import Leukocytes
from station.workflows.smear.lighting import glass_near
from station.workflows.smear.outliner import Cell
from station.workflows.smear.segmentation import Search, claim, middle_of

_LINE_UM = 15


def _reading_order(cells: list[Cell], line_px: float) -> list[Cell]:
    """Left to right along lines, each of which starts at the highest cell not yet placed."""
    centres = [cell.centre for cell in cells]
    line_top, keys = -np.inf, {}
    for index in sorted(range(len(cells)), key=lambda index: centres[index][1]):
        x, y = centres[index]
        line_top = y if y > line_top + line_px else line_top
        keys[index] = line_top, x
    return [cells[index] for index in sorted(keys, key=keys.__getitem__)]


def _cut(own: np.ndarray, left: int, top: int, found: Search) -> float:
    """The length of a cell's contact with the edge of the view, relative to its own."""
    view = np.broadcast_to(np.uint8(1), found.rgb.shape[:2]) if found.lit is None else found.lit
    around = window(view, left - 1, top - 1, max(own.shape) + 2, np.zeros(1))
    inner = cv2.erode(around, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))[1:, 1:]
    contact = (own > 0) & (inner[: own.shape[0], : own.shape[1]] == 0)
    return np.count_nonzero(contact) / max(cv2.boundingRect(own)[2:])


def numbered(found: Search) -> Leukocytes:
    """Cells that people pointed out come last, so that adding one renumbers no other."""
    labels, parts = np.zeros(found.rgb.shape[:2], np.int32), np.zeros(found.rgb.shape[:2], np.uint8)
    boxes, glasses, cuts, readings, mpp = [], [], [], [], found.mpp or 1
    for cell in _reading_order(found.cells, _LINE_UM / mpp) + found.pointed_out:
        place, own = claim(labels, cell)
        if own.any():
            x, y, width, height = cv2.boundingRect(own)
            boxes.append((place[1].start + x, place[0].start + y, width, height))
            labels[place][own > 0] = len(boxes)
            parts[place] |= own
            glasses.append(glass_near(found.rgb, cell.centre, mpp) if cell.glass is None else cell.glass)
            cuts.append(0 if found.of_one_cell else _cut(own, place[1].start, place[0].start, found))
            readings.append(cell.reading or describe(found.rgb, glasses[-1], cell.centre, mpp))
    x, y = middle_of(found.region).tolist()
    return Leukocytes(
        labels,
        parts,
        found.mpp,
        found.problem,
        boxes=np.array(boxes, np.int32).reshape(-1, 4),
        glasses=np.reshape(glasses, (-1, 3)),
        cuts=np.array(cuts),
        chances=np.reshape([one.chances for one in readings], (-1, len(OUTPUTS))),
        learned=np.reshape([one.learned for one in readings], (-1, LEARNED_SIZE)),
        middle=(x, y),
        of_one_cell=found.of_one_cell,
    )
