"""The cells of one picture, with what was learnt in finding them."""

import numpy as np

from station.workflows.protocol import Objects


class Leukocytes(Objects, kw_only=True):
    boxes: np.ndarray  # (n, 4) int32: x, y, width, height
    glasses: np.ndarray  # (n, 3): the colour of the glass round each
    cuts: np.ndarray  # (n,): the length of contact with the edge of the view, in cell widths
    chances: np.ndarray  # (n, len(OUTPUTS))
    learned: np.ndarray  # (n, LEARNED_SIZE)
    middle: tuple[float, float]  # of the rectangle searched
    of_one_cell: bool
