"""The columns of a cell's row of measurements."""

import numpy as np

from station.workflows.protocol import Column
from station.workflows.smear import fourier, texture

LEARNED_SIZE = 64  # the first half tells the kind of cell, the second its detail
SHOWN = (
    Column("nucleus_area", 2),
    Column("cell_area", 2),
    Column("cytoplasm_to_nucleus"),
    Column("nucleus_roundness"),
    Column("nucleus_solidity"),
    Column("nucleus_elongation"),
    Column("nucleus_offset"),
    Column("cell_roundness"),
    Column("cell_solidity"),
    Column("cell_elongation"),
    Column("chromatin_fine"),
    Column("chromatin_medium"),
    Column("chromatin_coarse"),
    Column("cytoplasm_granularity"),
    *(Column(f"{part}_{axis}") for part in ("nucleus", "cytoplasm") for axis in ("lightness", "u", "v")),
)
_BLOCKS = {
    "working_mpp": 1,
    "cut": 1,
    "placement": 4,
    "shape": 4 * fourier.HARMONICS,
    "texture": texture.SIZE,
    "texture_covariance": texture.SIZE * (texture.SIZE + 1) // 2,
    "learned": LEARNED_SIZE,
}
_ENDS = len(SHOWN) + np.cumsum(list(_BLOCKS.values()))
WORKING_MPP, CUT, PLACEMENT, SHAPE, TEXTURE, TEXTURE_COVARIANCE, LEARNED = (
    slice(int(end) - size, int(end)) for end, size in zip(_ENDS, _BLOCKS.values(), strict=True)
)
MEASURED = slice(0, len(SHOWN))
AREAS = slice(0, 2)
NUCLEUS_AREA = slice(0, 1)
CYTOPLASM_RATIO = slice(2, 3)
NUCLEUS_COLOUR = slice(len(SHOWN) - 6, len(SHOWN) - 3)
UPPER_TRIANGLE = np.triu_indices(texture.SIZE)  # the part of a covariance that is stored


def features(learned: bool) -> tuple[Column, ...]:
    hidden = (
        Column(f"{name}_{index}", shown=False) for name, size in _BLOCKS.items() for index in range(size)
    )
    return (*SHOWN, *hidden)[: None if learned else LEARNED.start]


def rebuilt_outline(values_row: np.ndarray) -> np.ndarray:
    """The (m, 2) x and y of the nucleus as its 40 coefficients have it, in the picture's pixels."""
    return fourier.rebuilt(values_row[SHAPE], values_row[PLACEMENT])
