"""Rows of small pictures with captions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from tui.dashboard.overlays import paint_tiles
from tui.dashboard.theme import BLANK, fitted, line
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import Graphics, picture_for


class Tile(NamedTuple):
    rgb: np.ndarray | None
    caption: Sequence[Content]
    frame: tuple[int, int, int] | None = None


class TileRow(Vertical):
    """One picture holds the whole row, which a terminal's graphics draw far faster than many."""

    class Clicked(Message):
        def __init__(self, row: "TileRow", place: int) -> None:
            super().__init__()
            self.row, self.place = row, place

    def __init__(self, graphics: Graphics | None) -> None:
        super().__init__()
        self._tiles: Sequence[Tile] = ()
        self._pitch = 2
        self._heading = BLANK
        self._picture = picture_for(graphics)
        self._above = Panel(lambda width: [fitted(self._heading, width)], classes="heading")
        self._captions = Panel(self._caption_lines, classes="captions")

    def compose(self) -> ComposeResult:
        yield from (self._above, self._picture, self._captions)

    def show(self, tiles: Sequence[Tile], pitch: int, heading: Content = BLANK) -> None:
        """`pitch` is in cells, with the gap of one."""
        self._tiles, self._pitch, self._heading = tiles, max(pitch, 2), heading
        cell = self._picture.cell[0]
        pictures, frames = [tile.rgb for tile in tiles], [tile.frame for tile in tiles]
        self._picture.paint(partial(paint_tiles, pictures, frames, self._pitch * cell, cell))
        self._above.redraw()
        self._captions.redraw()

    def _caption_lines(self, width: int) -> list[Content]:
        rows = zip(*(tile.caption for tile in self._tiles), strict=True)
        return [line(" ").join(fitted(each, self._pitch - 1) for each in row).truncate(width) for row in rows]

    def on_click(self, event: events.Click) -> None:
        at = (event.screen_x - self.region.x) // self._pitch
        if at < len(self._tiles):
            self.post_message(self.Clicked(self, at))
