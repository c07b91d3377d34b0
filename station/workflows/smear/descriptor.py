"""What the network makes of a cell: the chance of each type, and a learned description."""

from typing import NamedTuple

import numpy as np

from station.imaging.resize import resized
from station.workflows.learning.discriminant import probabilities
from station.workflows.smear import networks
from station.workflows.smear.cell_types import OUTPUTS, PLATELET
from station.workflows.smear.crops import absorbed, window

FIELD_UM = 19.2  # the crop has a fixed true size, so that the network sees how large a cell is
SIDE = 80
_PLAIN = 0.9  # a first view this sure is enough
# Training shows rare types nearly as often as common ones. These logits lean back towards a real film.
# A blast keeps level with a lymphocyte, since missing one is the worse error.
_RARITY = {
    "monocyte": 0.3,
    "eosinophil": 1.0,
    "basophil": 1.0,
    "immature granulocyte": 1.0,
    "erythroblast": 1.2,
}
_PRIOR = -np.array([_RARITY.get(name, 0) for name in OUTPUTS], np.float32)
_FOUND_PRIOR = _PRIOR - 3 * (np.array(OUTPUTS) == PLATELET)  # the finder learnt to pass over platelets


class Reading(NamedTuple):
    chances: np.ndarray  # of OUTPUTS
    learned: np.ndarray

    def chance_of(self, output: str) -> float:
        return float(self.chances[OUTPUTS.index(output)])


def describe(
    rgb: np.ndarray, glass: np.ndarray, centre: np.ndarray, mpp: float, framed: bool = True
) -> Reading:
    """Of the cell at (x, y), which a person framed or the finder found. A doubtful one gets four views."""
    prior = _PRIOR if framed else _FOUND_PRIOR
    side = max(round(FIELD_UM / mpp), 2)
    left, top = (round(value - (side - 1) / 2) for value in centre)
    crop = resized(window(rgb, left, top, side, glass), SIDE, SIDE)
    logits, learned = networks.run("descriptor", absorbed(crop[None], glass))
    if probabilities(logits + prior).max() < _PLAIN:
        across = crop.swapaxes(0, 1)
        more = networks.run(
            "descriptor", absorbed(np.stack([crop[::-1, ::-1], across, across[::-1, ::-1]]), glass)
        )
        logits, learned = np.vstack([logits, more[0]]), np.vstack([learned, more[1]])
    return Reading(probabilities(logits + prior).mean(axis=0), learned.mean(axis=0))
