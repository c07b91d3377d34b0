"""The columns of a cell's row of measurements."""

import numpy as np

from station.workflows.assessment import UNIDENTIFIED
from station.workflows.protocol import TYPE, Column
from station.workflows.smear import fourier, texture
from station.workflows.smear.cell_types import OUTPUTS, TYPES

LEARNED_SIZE = 64  # the first half tells the kind of cell, the second its detail
_MOST_CUT = 0.9  # contact with the edge of the view, in cell widths: about a third of the cell is missing
_FORMS = {
    "roundness": "4π × area / perimeter²: 1 for a disc, less for a ragged or lobed outline",
    "solidity": "Area over that of the convex hull: 1 without any notch",
    "elongation": "The long axis over the short one",
}
_COLOURS = {
    "lightness": ("lightness", "Mean L*: 100 for bare glass, 0 for black"),
    "u": ("redness", "Mean u*, against bare glass: red is positive and green negative"),
    "v": ("yellowness", "Mean v*, against bare glass: yellow is positive and blue negative"),
}
_GRAINS = {"fine": "under 0.15", "medium": "of 0.15 to 0.3", "coarse": "of 0.3 to 0.6"}


def _column(name: str, title: str, meaning: str, length_power: int = 0) -> Column:
    return Column(name, length_power, title=title, meaning=meaning)


SHOWN = (
    _column("nucleus_area", "nuclear area", "The area of the nucleus, with all its lobes", 2),
    _column("cell_area", "cell area", "The area of the whole cell", 2),
    _column("cytoplasm_to_nucleus", "cytoplasm to nucleus", "The cytoplasm's area over the nucleus's"),
    *(_column(f"nucleus_{name}", f"nuclear {name}", meaning) for name, meaning in _FORMS.items()),
    _column("nucleus_offset", "nuclear offset", "From the cell's centre to the nucleus's, in cell radii"),
    *(_column(f"cell_{name}", f"cell {name}", meaning) for name, meaning in _FORMS.items()),
    *(
        _column(f"chromatin_{name}", f"{name} chromatin", f"The contrast in L* of nuclear detail {size} µm")
        for name, size in _GRAINS.items()
    ),
    _column("cytoplasm_granularity", "granularity", "The contrast in L* of cytoplasmic detail under 0.4 µm"),
    *(
        _column(f"{part}_{axis}", f"{adjective} {title}", meaning)
        for part, adjective in (("nucleus", "nuclear"), ("cytoplasm", "cytoplasmic"))
        for axis, (title, meaning) in _COLOURS.items()
    ),
)
CELL_TYPE = Column(TYPE, meaning="What the shipped network calls the cell", categories=(*TYPES, UNIDENTIFIED))
_BLOCKS = {
    "working_mpp": 1,
    "cut": 1,
    "nucleus_um2": 1,  # by the ruler where the scale is unknown, so it is never shown
    "placement": 4,
    "shape": 4 * fourier.HARMONICS,
    "texture": texture.SIZE,
    "texture_covariance": texture.SIZE * (texture.SIZE + 1) // 2,
    "chance": len(OUTPUTS),
    "learned": LEARNED_SIZE,
}
_ENDS = len(SHOWN) + 1 + np.cumsum(list(_BLOCKS.values()))
WORKING_MPP, CUT, NUCLEUS_UM2, PLACEMENT, SHAPE, TEXTURE, TEXTURE_COVARIANCE, CHANCES, LEARNED = (
    slice(int(end) - size, int(end)) for end, size in zip(_ENDS, _BLOCKS.values(), strict=True)
)
MEASURED = slice(0, len(SHOWN))
TYPE_CODE = len(SHOWN)
AREAS = slice(0, 2)
NUCLEUS_AREA = slice(0, 1)
CYTOPLASM_RATIO = slice(2, 3)
NUCLEUS_COLOUR = slice(len(SHOWN) - 6, len(SHOWN) - 3)
UPPER_TRIANGLE = np.triu_indices(texture.SIZE)  # the part of a covariance that is stored


def features(learned: bool) -> tuple[Column, ...]:
    hidden = (
        Column(f"{name}_{index}", shown=False) for name, size in _BLOCKS.items() for index in range(size)
    )
    return (*SHOWN, CELL_TYPE, *hidden)[: None if learned else LEARNED.start]


def whole(values: np.ndarray) -> np.ndarray:
    """Whether enough of each cell is in view to judge it."""
    return values[:, CUT.start] <= _MOST_CUT


def rebuilt_outline(values_row: np.ndarray) -> np.ndarray:
    """The (m, 2) x and y of the nucleus as its 40 coefficients have it, in the picture's pixels."""
    return fourier.rebuilt(values_row[SHAPE], values_row[PLACEMENT])
