"""The paper's segmentation of one rectangle: colour clusters, spatial clean-up, and which is the nucleus."""

import cv2
import numpy as np

from station.imaging.region import Region
from station.imaging.resize import resized
from station.workflows.smear.crops import luv
from station.workflows.smear.outliner import Cell, large_pieces, middle_piece
from station.workflows.smear.paper.mean_shift import cluster
from station.workflows.smear.segmentation import Search
from station.workflows.smear.settings import SmearSettings

_MOST_POINTS = 10_000  # the size of data that the paper's radius and density were set for
_LEAST_REGION_UM2 = 2.5  # the paper's T2
_NUCLEUS_DEPTH = 0.8  # a cluster is nucleus if it is stained this deeply, relative to the deepest


def without_specks(clusters: np.ndarray, least_px: float) -> np.ndarray:
    """Step 8: small connected pieces are removed, and their neighbours grow into the gaps."""
    kept = np.zeros(clusters.shape, np.uint8)
    for number in np.flatnonzero(np.bincount(clusters.ravel()) >= least_px):
        kept |= large_pieces(clusters == number, least_px)
    if not kept.any():
        return np.zeros_like(clusters)
    _, closest = cv2.distanceTransformWithLabels(1 - kept, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return clusters[kept > 0][closest.astype(np.intp) - 1]


def _parts(clusters: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nucleus is the most deeply stained; the rest of the cell is what keeps away from the border."""
    sizes = np.bincount(clusters.ravel())
    depths = np.bincount(clusters.ravel(), depth.ravel()) / np.maximum(sizes, 1)
    border = np.concatenate([clusters[0], clusters[-1], clusters[:, 0], clusters[:, -1]])
    inner = np.bincount(border, minlength=len(sizes)) / len(border) < 0.5 * sizes / clusters.size
    deepest = depths[inner].max() if inner.any() else np.inf
    nuclear = depths >= _NUCLEUS_DEPTH * deepest
    cell = middle_piece((nuclear | (inner & (depths > 0.15 * deepest)))[clusters]) > 0
    return cell, cell & nuclear[clusters]


def segment_rectangle(
    rgb: np.ndarray, region: Region, found: Search, settings: SmearSettings, seed: int = 0
) -> Cell | None:
    assert found.mpp is not None
    zoom = min(1, (_MOST_POINTS / (region.width * region.height)) ** 0.5)
    small = resized(
        rgb[region.slices], max(round(region.width * zoom), 1), max(round(region.height * zoom), 1)
    )
    colours = luv(small, np.full(3, 255))
    clusters = cluster(colours.reshape(-1, 3), settings.colour_resolution, np.random.default_rng(seed))
    least_px = _LEAST_REGION_UM2 * settings.spatial_resolution * (zoom / found.mpp) ** 2
    clusters = without_specks(clusters.reshape(small.shape[:2]), least_px)
    depth = np.maximum(1 - small[..., 1] / found.glass[1], 0)  # Romanowsky dyes absorb green
    cell, nucleus = (
        resized(mask.astype(np.float32), region.width, region.height) >= 0.5
        for mask in _parts(clusters, depth)
    )
    return Cell(region.x, region.y, cell.astype(np.uint8) + nucleus) if nucleus.any() else None


def rectangle_round(cell: Cell, shape: tuple[int, ...]) -> Region:
    """The rectangle that a person would draw round a cell."""
    x, y, width, height = cv2.boundingRect(cell.parts)
    margin = round(0.15 * max(width, height))
    around = Region(cell.left + x - margin, cell.top + y - margin, width + 2 * margin, height + 2 * margin)
    return around.clipped(shape[1], shape[0])


def resegmented(found: Search, settings: SmearSettings) -> Search:
    """A picture or rectangle of one cell is the paper's rectangle; a wider one borrows the finder's."""
    rgb = found.rgb
    rectangles = (
        [found.region] if found.of_one_cell else [rectangle_round(cell, rgb.shape) for cell in found.cells]
    )
    cells = [cell for region in rectangles if (cell := segment_rectangle(rgb, region, found, settings))]
    return found._replace(
        cells=cells, problem=None if cells + found.pointed_out else "no nucleus stands out by its colour"
    )
