"""Runs the nucleus network over a picture of any size at one assumed scale."""

import functools
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from station.inference import open_network
from station.tissue import instances
from station.tissue.network_input import NETWORK_MPP, levelled, levelling
from station.tissue.network_version import EMBEDDING_SIZE

WEIGHTS = Path(__file__).with_name("nuclei.onnx")
TILE_PX = 1024  # all lengths here are at the network's scale, and multiples of its coarsest cell
MARGIN_PX = 64  # a large nucleus's radius, and the context its far edge needs
CELL_PX = 8

network = functools.cache(lambda: open_network(WEIGHTS))


class Nuclei(NamedTuple):
    labels: np.ndarray  # in the picture's own pixels
    areas_um2: np.ndarray  # at the assumed scale
    confidences: np.ndarray  # mean cover, 0.5 to 1
    embeddings: np.ndarray


def outline(rgb: np.ndarray, mpp: float, tile_px: int = TILE_PX) -> Nuclei:
    """A nucleus belongs to the tile that holds its centre, which sees all of it; so there are no seams."""
    height, width = rgb.shape[:2]
    size = (max(round(width * mpp / NETWORK_MPP), 1), max(round(height * mpp / NETWORK_MPP), 1))
    step_x, step_y = size[0] / width, size[1] / height
    source = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA) if mpp < NETWORK_MPP else rgb
    levels = levelling(source)
    session = network()

    def look(core: tuple[range, range]) -> tuple:
        columns, rows = core
        left, top = max(columns.start - MARGIN_PX, 0), max(rows.start - MARGIN_PX, 0)
        right, bottom = min(columns.stop + MARGIN_PX, size[0]), min(rows.stop + MARGIN_PX, size[1])
        placement = (step_x, step_y, (step_x - 1) / 2 - left, (step_y - 1) / 2 - top)
        if mpp <= NETWORK_MPP:
            tile = source[top:bottom, left:right]
        else:  # enlarged tile by tile, so memory does not grow with the enlargement
            matrix = np.array([[step_x, 0, placement[2]], [0, step_y, placement[3]]])
            tile = cv2.warpAffine(
                source,
                matrix,
                (right - left, bottom - top),
                flags=cv2.INTER_CUBIC,
                borderMode=cv2.BORDER_REPLICATE,
            )
        tile_height, tile_width = tile.shape[:2]
        tile = cv2.copyMakeBorder(
            tile, 0, -tile_height % CELL_PX, 0, -tile_width % CELL_PX, cv2.BORDER_REFLECT
        )
        cells, activations = session.run(None, {"picture": levelled(tile, levels)[None]})
        maps = cells.reshape(*cells.shape[1:3], 2, 8).swapaxes(1, 2).reshape(*tile.shape[:2], 4)
        maps = np.ascontiguousarray(maps[:tile_height, :tile_width])
        labels, table = instances.find_nuclei(maps)
        sums = np.zeros((len(table), EMBEDDING_SIZE), np.float32)
        instances.pool(labels, activations[0], sums)
        x, y = table[:, 0] + left, table[:, 1] + top
        chosen = (columns.start <= x) & (x < columns.stop) & (rows.start <= y) & (y < rows.stop)
        chosen &= table[:, 7] >= instances.LEAST_CONFIDENCE
        return maps, labels, table, chosen, placement, sums

    canvas, count, tables, embeddings = np.zeros((height, width), np.int32), 0, [], []
    cores = list(itertools.product(_spans(size[0], tile_px), _spans(size[1], tile_px)))
    with ThreadPoolExecutor(2) as threads:
        for maps, labels, table, chosen, placement, sums in (threads.map if len(cores) > 1 else map)(
            look, cores
        ):
            count = instances.paint(
                maps, labels, table, chosen, placement, instances.COVER_LOGIT, canvas, count
            )
            tables.append(table[chosen])
            embeddings.append(sums[chosen] / table[chosen, 6:7])
    table = np.concatenate(tables)
    return Nuclei(canvas, table[:, 6] * NETWORK_MPP**2, table[:, 7], np.concatenate(embeddings))


def _spans(length: int, tile_px: int) -> list[range]:
    """Nearly equal spans that start on the network's cells."""
    pieces = -(-length // tile_px)
    span = -(-length // (pieces * CELL_PX)) * CELL_PX
    return [range(start, min(start + span, length)) for start in range(0, length, span)]
