"""From a picture to its leukocytes, or to the reason that there are none."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.protocol import NUCLEUS
from station.workflows.smear import finder, lighting, refusals
from station.workflows.smear.cell_types import NO_CELL, TISSUE
from station.workflows.smear.descriptor import describe
from station.workflows.smear.naming import COARSEST_MPP
from station.workflows.smear.outliner import Cell, outline

_ONE_CELL_UM = 39  # a picture or rectangle no longer than this is of the one cell in its middle
_SAME_CELL_UM = 5
_MOST_CELLS = 5000
_LEAST_UM2 = (22, 7)  # of cell and nucleus: anything smaller is a platelet or dirt
_LEAST_FRAMED_UM2 = (3, 0)
_LEAST_HEAT = 0.5  # of the finder's, for a cell that the descriptor does not doubt at all
_LEAST_COARSE_HEAT = 0.72  # in a picture too coarse for the descriptor to check it
_DOUBT_WEIGHT = 0.45  # more heat is asked for, up to this much, as the descriptor sees no cell there
_FRAMED_HEAT = 0.8  # what it is worth that someone framed the spot


def middle_of(region: Region) -> np.ndarray:
    return np.array([region.x + (region.width - 1) / 2, region.y + (region.height - 1) / 2])


def holds(region: Region, point: np.ndarray) -> bool:
    return bool(np.all(2 * np.abs(point - middle_of(region)) <= (region.width, region.height)))


class Search(NamedTuple):
    """What was found in a picture."""

    rgb: np.ndarray  # with glass in place of any black surround
    lit: np.ndarray | None  # what is not surround, if there is any
    region: Region  # the rectangle searched, which may be the whole picture
    glass: np.ndarray
    mpp: float | None  # the frame's, or else the ruler's
    cells: list[Cell]
    pointed_out: list[Cell]  # what people's rectangles added to those
    problem: str | None = None

    @property
    def of_one_cell(self) -> bool:
        return self.mpp is not None and max(self.region.width, self.region.height) * self.mpp <= _ONE_CELL_UM

    @property
    def central(self) -> Cell:
        return min(self.cells, key=lambda cell: float(np.hypot(*(cell.centre - middle_of(self.region)))))

    def has_cell_at(self, point: np.ndarray) -> bool:
        reach = _SAME_CELL_UM / (self.mpp or 1)
        return any(np.hypot(*(cell.centre - point)) <= reach for cell in self.cells + self.pointed_out)


def claim(taken: np.ndarray, cell: Cell) -> tuple[tuple[slice, slice], np.ndarray]:
    """Where a cell lies in the picture, and its parts there, less what is taken already."""
    top, left = max(cell.top, 0), max(cell.left, 0)
    parts = cell.parts[top - cell.top : len(taken) - cell.top, left - cell.left : taken.shape[1] - cell.left]
    place = slice(top, top + parts.shape[0]), slice(left, left + parts.shape[1])
    return place, parts * (taken[place] == 0)


def _at_edge(cell: Cell, picture: np.ndarray) -> bool:
    x, y, width, height = cv2.boundingRect(cell.parts)
    left, top = cell.left + x, cell.top + y
    return min(left, top, picture.shape[1] - left - width, picture.shape[0] - top - height) <= 0


def _new_cell(found: Search, taken: np.ndarray, point: np.ndarray, framed: bool) -> Cell | None:
    """The cell at a point, if it is large enough and not one already found."""
    assert found.mpp is not None
    if taken[int(point[1]), int(point[0])]:
        return None
    glass = lighting.glass_near(found.rgb, point, found.mpp)
    views = 4 if found.of_one_cell else 1  # a field has many cells to get through
    if (cell := outline(found.rgb, glass, point, found.mpp, views)) is None:
        return None
    place, parts = claim(taken, cell)
    areas = np.array([np.count_nonzero(parts), np.count_nonzero(parts == NUCLEUS)])
    least_um2 = _LEAST_FRAMED_UM2 if framed else _LEAST_UM2
    if 2 * areas[0] <= np.count_nonzero(cell.parts) or np.any(areas * found.mpp**2 < least_um2):
        return None
    reading = describe(found.rgb, glass, cell.centre, found.mpp, framed)
    return Cell(place[1].start, place[0].start, parts, glass, reading)


def _keep(cells: list[Cell], taken: np.ndarray, cell: Cell) -> None:
    place, parts = claim(taken, cell)
    taken[place] |= parts
    cells.append(cell)


def _chance(cell: Cell, output: str) -> float:
    return cell.reading.chance_of(output) if cell.reading else 0


def _add_found(found: Search, taken: np.ndarray, point: np.ndarray, heat: float, framed: bool) -> None:
    cell = _new_cell(found, taken, point, framed)
    if (
        cell
        and holds(found.region, cell.centre)
        and heat - _DOUBT_WEIGHT * _chance(cell, NO_CELL) >= _LEAST_HEAT
    ):
        _keep(found.cells, taken, cell)


def _add_pointed_out(found: Search, taken: np.ndarray, rectangle: Region) -> None:
    """A person says that there is a cell here, so where the outliner sees none it is drawn as an ellipse."""
    if found.has_cell_at(middle := middle_of(rectangle)) or taken[int(middle[1]), int(middle[0])]:
        return
    cell = _new_cell(found, taken, middle, framed=True)
    if cell is None or not holds(rectangle, cell.centre):
        if any(holds(rectangle, each.centre) for each in found.cells + found.pointed_out):
            return
        size = rectangle.width, rectangle.height
        shape = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, size)
        cell = Cell(rectangle.x, rectangle.y, shape)
    _keep(found.pointed_out, taken, cell)


def search(frame: Frame, region: Region | None, added: Sequence[Region] = ()) -> Search:
    """Every leukocyte whose centre is in the region. Raises StationError if that is outside the picture."""
    (height, width), lit = frame.rgb.shape[:2], lighting.lit_area(frame.rgb)
    inside = region.clipped(width, height) if region else Region(0, 0, width, height)
    rgb = lighting.without_surround(frame.rgb, lit)
    film = rgb if lit is None else rgb[Region(*cv2.boundingRect(lit)).slices]
    found = Search(rgb, lit, inside, lighting.glass_colour(film), frame.mpp, [], [])
    if problem := refusals.of_picture(film, found.glass):
        return found._replace(problem=problem)
    survey = finder.survey(film, found.glass)
    found = found._replace(mpp=(mpp := frame.mpp or survey.mpp))
    if problem := refusals.of_survey(film, found.glass, survey, frame.mpp):
        return found._replace(problem=problem)

    least_heat = _LEAST_COARSE_HEAT if mpp > COARSEST_MPP else _LEAST_HEAT
    points = [each for each in finder.centres(rgb, found.glass, mpp, least_heat) if holds(inside, each[:2])]
    if len(points) > _MOST_CELLS:
        return found._replace(
            problem=f"more than {_MOST_CELLS} leukocytes in one picture: take a smaller one"
        )
    taken = np.zeros((height, width), np.uint8) if lit is None else 1 - lit
    for point in points:
        _add_found(found, taken, point[:2], point[2], framed=False)
    if found.of_one_cell and not found.has_cell_at(middle_of(inside)):
        # Someone framed this spot, so a platelet or a cell that the finder passed over counts here.
        _add_found(found, taken, middle_of(inside), _FRAMED_HEAT, framed=True)
    if problem := refusals.of_cells(survey, [_chance(cell, TISSUE) for cell in found.cells]):
        return found._replace(cells=[], problem=problem)
    if found.of_one_cell and found.cells:  # the scraps of neighbours at the picture's edge cannot be judged
        central = found.central
        found.cells[:] = [cell for cell in found.cells if cell is central or not _at_edge(cell, taken)]
    for rectangle in added:
        _add_pointed_out(found, taken, rectangle.clipped(width, height))
    if not found.cells + found.pointed_out:
        return found._replace(problem="no leukocyte in the rectangle" if region else "no leukocyte in view")
    return found
