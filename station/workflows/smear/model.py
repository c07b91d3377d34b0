"""What is kept of a library of smears."""

import numpy as np

from station.workflows.assessment import Ranges
from station.workflows.protocol import Model
from station.workflows.smear.cells import Cells, SizeUnit
from station.workflows.smear.gallery import Gallery
from station.workflows.smear.patient_model import Pooling


class Retrieval(Model, kw_only=True):
    gallery: Gallery
    chances: np.ndarray  # (cells, OUTPUTS): what the network made of each of the gallery's cells
    patient_codes: dict[str, int]
    size_unit: SizeUnit | None  # None where the library's areas are in several units
    weights: dict[str, float]
    reach: float  # a cell more remote than this is unidentified
    pooling: Pooling | None  # for a library of labelled patients
    ranges: dict[str, Ranges]

    def shares_unit_with(self, cells: Cells) -> bool:
        return self.size_unit is not None and self.size_unit.suits(cells)

    def applicable(self, weights: dict[str, float], cells: Cells) -> dict[str, float]:
        """Those of the weights that can be used on these cells, summing to 1."""
        kept = {
            name: weight
            for name, weight in weights.items()
            if name in self.gallery.spreads and (name != "area" or self.shares_unit_with(cells))
        }
        return {name: weight / sum(kept.values()) for name, weight in kept.items()}
