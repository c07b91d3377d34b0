"""Pixels as sixel graphics.

textual-image's own sixel widget encodes on the interface's thread and is rebuilt for each picture, which
holds up keys and blanks a live view. So only its encoder is used.
"""

import re

import numpy as np
from PIL import Image
from rich.segment import ControlType, Segment
from rich.style import Style
from textual.strip import Strip
from textual_image._sixel import image_to_sixels

_COLOUR_DEFINITION = re.compile(r"(#\d+);2;\d+;\d+;\d+")


def to_strips(pixels: np.ndarray, columns: int, rows: int) -> list[Strip]:
    """Every row steps the cursor over the picture, and the last one first goes up and draws it."""

    def strip(codes: str) -> Strip:
        return Strip(
            [Segment(f"{codes}\x1b[{columns}C", Style(), [(ControlType.CURSOR_FORWARD, 0)])], columns
        )

    # The encoder takes defining a colour to select it too. xterm does not, and would speckle the nuclei.
    sixels = _COLOUR_DEFINITION.sub(r"\g<0>\1", image_to_sixels(Image.fromarray(pixels)))
    up = f"\x1b[{rows - 1}A" if rows > 1 else ""
    return [strip("")] * (rows - 1) + [strip(f"\x1b7{up}{sixels}\x1b8")]
