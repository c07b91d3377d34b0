"""Pixels as block characters, for terminals without graphics.

A cell shows two colours. Half-blocks always split it across the middle; choosing among the other block
characters as well lets the split follow an edge, so that a nucleus keeps its shape.
"""

from functools import lru_cache

import numpy as np
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from tui.dashboard.theme import BACKGROUND

CELL = WIDTH, HEIGHT = 4, 8
_Y, _X = np.mgrid[:HEIGHT, :WIDTH]
_TOP, _LEFT = _Y < HEIGHT // 2, _X < WIDTH // 2
SHAPES = {
    **{character: eighths >= HEIGHT - _Y for eighths, character in enumerate("▁▂▃▄▅▆▇", 1)},
    **{character: quarters > _X for quarters, character in enumerate("▎▌▊", 1)},
    "▘": _TOP & _LEFT,
    "▝": _TOP & ~_LEFT,
    "▖": ~_TOP & _LEFT,
    "▗": ~_TOP & ~_LEFT,
    "▚": _TOP == _LEFT,
}
_CHARACTERS = np.array(list(SHAPES))
_INK = np.array([shape.ravel() for shape in SHAPES.values()], np.float32)
_AREAS = _INK.sum(axis=1)
_CONTRASTS = (_INK - _INK.mean(axis=1, keepdims=True)) / _INK.std(axis=1, keepdims=True)


def to_strips(pixels: np.ndarray) -> list[Strip]:
    """Each cell takes the shape that leaves the least squared error, in the mean colours of its two parts."""
    rows, columns = pixels.shape[0] // HEIGHT, pixels.shape[1] // WIDTH
    cells = pixels.reshape(rows, HEIGHT, columns, WIDTH, 3).transpose(4, 0, 2, 1, 3)
    cells = cells.reshape(3, -1, WIDTH * HEIGHT).astype(np.float32)
    shapes = np.square(cells @ _CONTRASTS.T).sum(axis=0).argmax(axis=1)
    inked, areas = np.einsum("cij,ij->ci", cells, _INK[shapes]), _AREAS[shapes]
    ink, paper = inked / areas, (np.einsum("cij->ci", cells) - inked) / (WIDTH * HEIGHT - areas)
    ink, paper = _code(ink), _code(paper)
    codes = (ink << 15 | paper).reshape(rows, columns).tolist()
    characters = np.where(ink == paper, " ", _CHARACTERS[shapes]).reshape(rows, columns).tolist()
    return [
        Strip(list(map(Segment, row, map(_style, styles))), columns)
        for row, styles in zip(characters, codes, strict=True)
    ]


def _code(colours: np.ndarray) -> np.ndarray:
    """Five bits a channel, at which most cells' styles have been made before."""
    red, green, blue = colours.astype(np.int32) >> 3
    return red << 10 | green << 5 | blue


@lru_cache(1 << 15)
def _style(code: int) -> Style:
    return Style.from_color(_colour(code >> 15), _colour(code & 0x7FFF))


@lru_cache(1 << 15)
def _colour(code: int) -> Color:
    levels = code >> 10, code >> 5 & 31, code & 31
    if levels == tuple(level >> 3 for level in BACKGROUND):
        return Color.from_rgb(*BACKGROUND)
    return Color.from_rgb(*(8 * level + 4 for level in levels))
