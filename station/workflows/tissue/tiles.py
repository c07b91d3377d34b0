"""Runs the nucleus network over a picture of any size."""

import functools
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from station.support.inference import open_network
from station.workflows.tissue import cytoplasm, instances
from station.workflows.tissue.artefacts import find_artefacts
from station.workflows.tissue.network_input import NETWORK_MPP, levelled, levelling
from station.workflows.tissue.painting import paint
from station.workflows.tissue.stain import Palette

WEIGHTS = Path(__file__).with_name("nuclei.onnx")
# These lengths are in the network's pixels.
TILE_PX = 1024
MARGIN_PX = 64  # a large nucleus's radius, and the context that its far edge needs
CELL_PX = 8  # the network's coarsest cell; all tiles lie on one grid of them

_network = functools.cache(lambda: open_network(WEIGHTS))


class Outlines(NamedTuple):
    labels: np.ndarray  # in the picture's own pixels
    looks: np.ndarray  # as in `TissueObjects`
    notes: tuple[str, ...]


class _Tile(NamedTuple):
    maps: np.ndarray
    nuclei: instances.Nuclei
    owned: np.ndarray  # the true nuclei whose centres lie in this tile's core
    looks: np.ndarray  # a row a nucleus
    placement: np.ndarray  # (2, 3) affine map from the picture's pixels to the tile's


def outline(rgb: np.ndarray, mpp: float, tile_px: int = TILE_PX) -> Outlines:
    """A nucleus belongs to the tile that holds its centre, which sees all of it, so there are no seams."""
    picture = _ScaledPicture(rgb, mpp)
    cores = list(itertools.product(_spans(picture.width, tile_px), _spans(picture.height, tile_px)))
    labels, count, looks = np.zeros(rgb.shape[:2], np.int32), 0, []
    look = functools.partial(_look, picture)
    with ThreadPoolExecutor(2) as threads:
        for start in range(0, len(cores), 4):  # a few at a time, so that finished tiles cannot pile up
            for tile in (threads.map if len(cores) > 1 else map)(look, cores[start : start + 4]):
                drawn = paint(tile.maps, tile.nuclei, tile.owned, tile.placement, labels, count)
                count += len(drawn)
                looks.append(tile.looks[drawn])
    return Outlines(labels, np.concatenate(looks), picture.artefacts.notes)


class _ScaledPicture:
    """A picture at the network's scale. It is shrunk once, but enlarged only a piece at a time."""

    def __init__(self, rgb: np.ndarray, mpp: float) -> None:
        self.height, self.width = (max(round(length * mpp / NETWORK_MPP), 1) for length in rgb.shape[:2])
        self._zoom = (self.width / rgb.shape[1], self.height / rgb.shape[0])
        self._enlarged = mpp > NETWORK_MPP
        if mpp < NETWORK_MPP:
            rgb = cv2.resize(rgb, (self.width, self.height), interpolation=cv2.INTER_AREA)
        self._rgb, self._levels = rgb, levelling(rgb)
        self.artefacts = find_artefacts(rgb, max(mpp, NETWORK_MPP))
        self.palette = Palette(rgb)

    def unlevelled(self, colours: np.ndarray) -> np.ndarray:
        return ((colours - self._levels[:, 3]) / self._levels.diagonal()).clip(0, 255)

    def piece(self, left: int, top: int, right: int, bottom: int) -> tuple[np.ndarray, np.ndarray]:
        """The network's input, padded to whole cells, and its placement."""
        zoom_x, zoom_y = self._zoom
        placement = np.array([[zoom_x, 0, (zoom_x - 1) / 2 - left], [0, zoom_y, (zoom_y - 1) / 2 - top]])
        width, height = right - left, bottom - top
        if self._enlarged:
            rgb = cv2.warpAffine(
                self._rgb, placement, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
            )
        else:
            rgb = self._rgb[top:bottom, left:right]
        rgb = cv2.copyMakeBorder(rgb, 0, -height % CELL_PX, 0, -width % CELL_PX, cv2.BORDER_REFLECT)
        return levelled(rgb, self._levels), placement


def _look(picture: _ScaledPicture, core: tuple[range, range]) -> _Tile:
    columns, rows = core
    left, right = max(columns.start - MARGIN_PX, 0), min(columns.stop + MARGIN_PX, picture.width)
    top, bottom = max(rows.start - MARGIN_PX, 0), min(rows.stop + MARGIN_PX, picture.height)
    piece, placement = picture.piece(left, top, right, bottom)
    (cells,), (activations,) = _network().run(None, {"picture": piece[None]})
    maps = cells.reshape(*cells.shape[:2], 2, -1).swapaxes(1, 2).reshape(*piece.shape[:2], -1)  # 2×2 a cell
    maps = np.ascontiguousarray(maps[: bottom - top, : right - left])
    nuclei = instances.find_nuclei(maps)
    around = cytoplasm.describe(nuclei, piece, activations)
    colours = picture.unlevelled(around[:, :3]), picture.unlevelled(around[:, 3:6])
    densities = map(picture.palette.densities, colours)
    looks = np.hstack([instances.pool(nuclei, activations), around, *densities], dtype=np.float32)
    centres = nuclei.centres + np.array([left, top])
    owned = ((centres >= (columns.start, rows.start)) & (centres < (columns.stop, rows.stop))).all(1)
    owned &= picture.palette.holds_haematoxylin(*colours)
    owned &= ~picture.artefacts.cover((centres + 0.5) / (picture.width, picture.height))
    return _Tile(maps, nuclei, np.flatnonzero(owned), looks, placement)


def _spans(length: int, tile_px: int) -> list[range]:
    """Nearly equal spans that start on the network's cells."""
    pieces = -(-length // tile_px)
    span = -(-length // (pieces * CELL_PX)) * CELL_PX
    return [range(start, min(start + span, length)) for start in range(0, length, span)]
