"""Pixels as sixel graphics.

textual-image's own sixel widget encodes on the interface's thread and is rebuilt for each picture, which
holds up keys and blanks a live view. So the sixels are taken from what its Rich renderable gives.
"""

import io
import re

import numpy as np
from PIL import Image
from rich.console import Console
from rich.segment import ControlType, Segment
from rich.style import Style
from textual.strip import Strip

_COLOUR_DEFINITION = re.compile(r"(#\d+);2;\d+;\d+;\d+")
_RASTER = re.compile(r'"\d+;\d+;(\d+);(\d+)')


def cell_size() -> tuple[int, int]:
    """In pixels, as textual-image found it: the size that it declares for a picture of one cell."""
    raster = _RASTER.search(_encoded(np.zeros((1, 1, 3), np.uint8), 1, 1))
    assert raster
    return int(raster[1]), int(raster[2])


def to_strips(pixels: np.ndarray, columns: int, rows: int) -> list[Strip]:
    """Every row steps the cursor over the picture, and the last one first goes up and draws it."""

    def strip(codes: str) -> Strip:
        return Strip(
            [Segment(f"{codes}\x1b[{columns}C", Style(), [(ControlType.CURSOR_FORWARD, 0)])], columns
        )

    # The encoder takes defining a colour to select it too. xterm does not, and would speckle the nuclei.
    sixels = _COLOUR_DEFINITION.sub(r"\g<0>\1", _encoded(pixels, columns, rows))
    up = f"\x1b[{rows - 1}A" if rows > 1 else ""
    return [strip("")] * (rows - 1) + [strip(f"\x1b7{up}{sixels}\x1b8")]


def _encoded(pixels: np.ndarray, columns: int, rows: int) -> str:
    from textual_image.renderable import SixelImage  # importing it asks the terminal what it can draw

    console = Console(file=io.StringIO(), width=columns, height=rows)
    segments = console.render(SixelImage(Image.fromarray(pixels), columns, rows))
    return next(segment.text for segment in segments if segment.text.startswith("\x1bP"))
