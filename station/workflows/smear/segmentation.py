"""From a picture to its numbered leukocytes, or to the reason that there are none."""

from typing import NamedTuple

import cv2
import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.imaging.resize import resized
from station.workflows.protocol import NUCLEUS, Objects
from station.workflows.smear import finder
from station.workflows.smear.crops import glass_colour
from station.workflows.smear.outliner import Cell, outline

_ONE_CELL_UM = 39  # a picture or rectangle no longer than this is of the one cell in its middle
_LEAST_SIDE_PX = 24
_COARSEST_MPP = 0.8
_FINEST_MPP = 0.005
_MOST_TISSUE = -2.5
_MOST_CELLS = 5000
_LEAST_CELL_UM2, _LEAST_NUCLEUS_UM2 = 22, 7  # anything smaller is a platelet or dirt


class Search(NamedTuple):
    """What was found in a picture."""

    region: Region  # the rectangle searched, which may be the whole picture
    glass: np.ndarray
    mpp: float | None  # the frame's, or else the ruler's
    cells: list[Cell]
    problem: str | None = None

    @property
    def of_one_cell(self) -> bool:
        return self.mpp is not None and max(self.region.width, self.region.height) * self.mpp <= _ONE_CELL_UM

    @property
    def middle(self) -> np.ndarray:
        x, y, width, height = self.region.x, self.region.y, self.region.width, self.region.height
        return np.array([x + (width - 1) / 2, y + (height - 1) / 2])

    @property
    def central(self) -> Cell:
        return min(self.cells, key=lambda cell: float(np.hypot(*(cell.centre - self.middle))))

    def holds(self, point: np.ndarray) -> bool:
        return bool(np.all(2 * np.abs(point - self.middle) <= (self.region.width, self.region.height)))


def _colour_problem(rgb: np.ndarray, glass: np.ndarray) -> str | None:
    light = np.ascontiguousarray(resized(rgb, 112, 112).reshape(-1, 3).T) / glass[:, None]
    contrast, tint = np.ptp(light.mean(axis=0)), np.ptp(light, axis=0).max()
    if contrast < 0.06:
        return "no leukocyte in view: the picture is blank"
    return (
        "the picture is grey, and a stained smear is read by its colours"
        if tint < 0.04 * contrast + 0.01
        else None
    )


def _scale_problem(stated: float | None, survey: finder.Survey) -> str | None:
    if survey.tissue > _MOST_TISSUE:
        return "this looks like a tissue section, not a blood smear"
    if (mpp := stated or survey.mpp) > _COARSEST_MPP:
        return f"at about {mpp:.2g} µm per pixel leukocytes are too small to judge: use a stronger objective"
    if stated and (stated < _FINEST_MPP or abs(np.log(stated / survey.mpp)) > np.log(1.7) + 2 * survey.error):
        size = "large" if stated > survey.mpp else "small"
        return (
            f"the cells are far too {size} for {stated:.3g} µm per pixel; they suggest about {survey.mpp:.2g}"
        )
    return None


def _claim(taken: np.ndarray, cell: Cell) -> tuple[tuple[slice, slice], np.ndarray]:
    """Where a cell lies in the picture, and its parts there, less what is taken already."""
    top, left = max(cell.top, 0), max(cell.left, 0)
    parts = cell.parts[top - cell.top : len(taken) - cell.top, left - cell.left : taken.shape[1] - cell.left]
    place = slice(top, top + parts.shape[0]), slice(left, left + parts.shape[1])
    return place, parts * (taken[place] == 0)


def _at_edge(cell: Cell, picture: np.ndarray) -> bool:
    x, y, width, height = cv2.boundingRect(cell.parts)
    left, top = cell.left + x, cell.top + y
    return min(left, top, picture.shape[1] - left - width, picture.shape[0] - top - height) <= 0


def _add_cell(
    found: Search, rgb: np.ndarray, taken: np.ndarray, point: np.ndarray, least_um2: tuple[int, int]
) -> None:
    assert found.mpp is not None
    if taken[int(point[1]), int(point[0])] or (cell := outline(rgb, found.glass, point, found.mpp)) is None:
        return
    place, parts = _claim(taken, cell)
    areas = np.array([np.count_nonzero(parts), np.count_nonzero(parts == NUCLEUS)])
    is_new = 2 * areas[0] > np.count_nonzero(cell.parts)
    if is_new and np.all(areas * found.mpp**2 >= least_um2) and found.holds(cell.centre):
        taken[place] |= parts
        found.cells.append(Cell(place[1].start, place[0].start, parts))


def search(frame: Frame, region: Region | None) -> Search:
    """Every leukocyte whose centre is in the region. Raises StationError if that is outside the picture."""
    rgb, (height, width) = frame.rgb, frame.rgb.shape[:2]
    inside = region.clipped(width, height) if region else Region(0, 0, width, height)
    found = Search(inside, glass_colour(rgb), frame.mpp, [])
    if min(width, height) < _LEAST_SIDE_PX:
        return found._replace(
            problem=f"a picture of {width}×{height} pixels is too small to hold a leukocyte"
        )
    if problem := _colour_problem(rgb, found.glass):
        return found._replace(problem=problem)
    survey = finder.survey(rgb, found.glass)
    mpp = frame.mpp or survey.mpp
    found = found._replace(mpp=mpp)
    if problem := _scale_problem(frame.mpp, survey):
        return found._replace(problem=problem)

    points = [point for point in finder.centres(rgb, found.glass, mpp) if found.holds(point)]
    if len(points) > _MOST_CELLS:
        return found._replace(problem=f"more than {_MOST_CELLS} leukocytes in one picture: draw a rectangle")
    taken = np.zeros((height, width), np.uint8)
    for point in points:
        _add_cell(found, rgb, taken, point, (_LEAST_CELL_UM2, _LEAST_NUCLEUS_UM2))
    if found.of_one_cell and all(np.hypot(*(cell.centre - found.middle)) * mpp > 5 for cell in found.cells):
        # Someone framed this spot, so a platelet or a cell that the finder passed over counts here.
        _add_cell(found, rgb, taken, found.middle, (3, 0))
    if found.of_one_cell and found.cells:  # the scraps of neighbours at the picture's edge cannot be judged
        central = found.central
        found = found._replace(
            cells=[cell for cell in found.cells if cell is central or not _at_edge(cell, taken)]
        )
    if not found.cells:
        return found._replace(problem="no leukocyte in the rectangle" if region else "no leukocyte in view")
    return found


def _reading_order(cells: list[Cell], line_px: float) -> list[Cell]:
    """Left to right along lines, each of which starts at the highest cell not yet placed."""
    centres = [cell.centre for cell in cells]
    line_top, keys = -np.inf, {}
    for index in sorted(range(len(cells)), key=lambda index: centres[index][1]):
        x, y = centres[index]
        line_top = y if y > line_top + line_px else line_top
        keys[index] = line_top, x
    return [cells[index] for index in sorted(keys, key=keys.__getitem__)]


def as_objects(found: Search, shape: tuple[int, ...]) -> Objects:
    labels, parts = np.zeros(shape[:2], np.int32), np.zeros(shape[:2], np.uint8)
    boxes: list[tuple[int, ...]] = []
    for cell in _reading_order(found.cells, 15 / (found.mpp or 1)):
        place, own = _claim(labels, cell)
        if own.any():
            x, y, width, height = cv2.boundingRect(own)
            boxes.append((place[1].start + x, place[0].start + y, width, height))
            labels[place][own > 0] = len(boxes)
            parts[place] |= own
    extras = {
        "boxes": np.array(boxes, np.int32).reshape(-1, 4),
        "glass": found.glass,
        "middle": found.middle,
        "of_one_cell": np.array([found.of_one_cell]),
    }
    return Objects(labels, parts, found.mpp, found.problem, extras)
