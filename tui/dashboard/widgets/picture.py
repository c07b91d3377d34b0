"""A rectangle of pixels: the terminal's graphics where it has them, block characters elsewhere."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image
from textual.app import ComposeResult
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from tui.dashboard import blocks, sixels

Painter = Callable[[int, int], np.ndarray]  # RGB of exactly that width and height


class Graphics(NamedTuple):
    cell: tuple[int, int]  # in pixels
    kitty_widget: Callable[[], Any] | None = None  # textual-image's; None where the terminal draws sixels


class Picture(Widget):
    """Subclasses say how pixels reach the terminal."""

    ALLOW_SELECT = False
    NOISE = 0  # a live row that differs by no more than this from what is shown is not sent again

    def __init__(self, cell: tuple[int, int]) -> None:
        super().__init__()
        self.cell = cell
        self._painter: Painter | None = None
        self._means: np.ndarray = np.zeros((0, 0), np.uint8)  # of each quarter of each cell on screen
        self._strips: list[Strip] = []

    def on_resize(self) -> None:
        if self._painter:
            self.paint(self._painter)

    def wipe(self) -> None:
        self._painter, self._means, self._strips = None, self._means[:0], []

    def paint(self, painter: Painter, live: bool = False) -> None:
        self._painter, (columns, rows) = painter, self.size
        if not (columns and rows):
            return
        pixels = painter(columns * self.cell[0], rows * self.cell[1])
        means = cv2.resize(pixels, (2 * columns, 2 * rows), interpolation=cv2.INTER_AREA).reshape(rows, -1)
        noise = self.NOISE if live else 0
        if means.shape != self._means.shape:
            self._means, self._strips, noise = means, [], -1
        if len(changed := np.flatnonzero(cv2.absdiff(means, self._means).max(axis=1) > noise)):
            self._means[changed] = means[changed]
            self._put(pixels, changed.tolist())

    def _put(self, pixels: np.ndarray, changed_rows: list[int]) -> None:
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        """Passes by Textual's styling of every cell, which would take most of a frame's time."""
        if not self._strips or (self._strips[0].cell_length, len(self._strips)) != self.size:
            return super().render_lines(crop)
        return [strip.crop(crop.x, crop.right) for strip in self._strips[crop.y : crop.bottom]]

    def render(self) -> str:
        return ""


class BlockPicture(Picture):
    NOISE = 16

    def _put(self, pixels: np.ndarray, changed_rows: list[int]) -> None:
        columns, rows = self.size
        self._strips = self._strips or [Strip([])] * rows
        changed = np.concatenate(pixels.reshape(rows, -1, *pixels.shape[1:])[changed_rows])
        for row, strip in zip(changed_rows, blocks.to_strips(changed), strict=True):
            self._strips[row] = strip
        self.refresh(*(Region(0, row, columns, 1) for row in changed_rows))


class SixelPicture(Picture):
    _newest: tuple[np.ndarray, Size] | None = None
    _encoding = False

    def _put(self, pixels: np.ndarray, changed_rows: list[int]) -> None:
        self._newest = pixels, self.size
        if not self._encoding:
            self._encoding = True
            self.run_worker(self._encode())

    async def _encode(self) -> None:
        while self._newest:
            (pixels, size), self._newest = self._newest, None
            strips = await asyncio.to_thread(sixels.to_strips, pixels, *size)
            if self._painter:
                self._strips = strips
                self.refresh()
        self._encoding = False


class KittyPicture(Picture):
    def __init__(self, cell: tuple[int, int], image: Any) -> None:
        super().__init__(cell)
        self._image = image
        image.ALLOW_SELECT = False

    def compose(self) -> ComposeResult:
        yield self._image

    def wipe(self) -> None:
        super().wipe()
        self._image.image = None

    def _put(self, pixels: np.ndarray, changed_rows: list[int]) -> None:
        self._image.image = Image.fromarray(pixels)


def picture_for(graphics: Graphics | None) -> Picture:
    if graphics is None:
        return BlockPicture(blocks.CELL)
    if graphics.kitty_widget:
        return KittyPicture(graphics.cell, graphics.kitty_widget())
    return SixelPicture(graphics.cell)
