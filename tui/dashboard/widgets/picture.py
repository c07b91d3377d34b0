"""A rectangle of pixels: the terminal's graphics where it has them, half-blocks elsewhere."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.dashboard.look import BACKGROUND

Painter = Callable[[int, int], np.ndarray]  # RGB of exactly that width and height
NOISE = 12  # a row that differs by no more than this from what is shown is not sent again


class Graphics(NamedTuple):
    widget: Callable[[], Any]  # textual-image's, for this terminal
    cell: tuple[int, int]  # in pixels


class Picture(Widget):
    def __init__(self, graphics: Graphics | None) -> None:
        super().__init__()
        self.cell = graphics.cell if graphics else (1, 2)
        self._image = graphics.widget() if graphics else None
        self._painter: Painter | None = None
        self._pixels = np.zeros((0, 0, 3), np.uint8)
        self._strips: list[Strip] = []

    def compose(self) -> ComposeResult:
        if self._image is not None:
            yield self._image

    def on_resize(self) -> None:
        if self._painter:
            self.paint(self._painter)

    def paint(self, painter: Painter, noise: int = 0) -> None:
        self._painter, (columns, rows) = painter, self.size
        if not (columns and rows):
            return
        pixels = painter(columns * self.cell[0], rows * self.cell[1])
        if pixels.shape != self._pixels.shape:
            self._pixels, self._strips, changed = pixels, [Strip([])] * rows, np.arange(rows)
        else:
            difference = np.maximum(pixels, self._pixels) - np.minimum(pixels, self._pixels)
            changed = np.flatnonzero(difference.reshape(rows, -1).max(axis=1) > noise)
        if not len(changed):
            return
        if self._image is not None:
            self._pixels, self._image.image = pixels, Image.fromarray(pixels)
            return
        pairs = pixels.reshape(rows, 2, columns, 3)[changed]
        self._pixels.reshape(rows, 2, columns, 3)[changed] = pairs
        for row, codes in zip(changed.tolist(), _codes(pairs).tolist(), strict=True):
            self._strips[row] = Strip(list(map(_block, codes)), columns)
        self.refresh(*(Region(0, row, columns, 1) for row in changed.tolist()))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Passes by Textual's styling of every cell, which would take most of a frame's time."""
        if self._image is not None or self._pixels.shape[:2] != (2 * self.size.height, self.size.width):
            return super().render_lines(crop)
        return [strip.crop(crop.x, crop.right) for strip in self._strips[crop.y : crop.bottom]]

    def render(self) -> str:
        return ""


def _codes(pairs: np.ndarray) -> np.ndarray:
    """A number for each cell's two colours. At five bits a channel, most cells have been seen before."""
    colours = (pairs >> 3).astype(np.int32) @ np.array([1 << 10, 1 << 5, 1], np.int32)
    return colours[:, 0] << 15 | colours[:, 1]


@lru_cache(1 << 15)
def _block(code: int) -> Segment:
    return Segment("▀", Style.from_color(_colour(code >> 15), _colour(code & 0x7FFF)))


@lru_cache(1 << 15)
def _colour(code: int) -> Color:
    levels = code >> 10, code >> 5 & 31, code & 31
    if levels == tuple(level >> 3 for level in BACKGROUND):
        return Color.from_rgb(*BACKGROUND)
    return Color.from_rgb(*(8 * level + 4 for level in levels))
