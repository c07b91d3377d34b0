"""What is kept of a library of smears."""

from station.assessment import Ranges
from station.smear.cells import Cells, SizeUnit
from station.smear.gallery import Gallery
from station.smear.pooling import Pooling
from station.workflow import Model


class Retrieval(Model, kw_only=True):
    gallery: Gallery
    patient_codes: dict[str, int]
    size_unit: SizeUnit | None  # None where the library's areas are in several units
    weights: dict[str, float]
    reach: float  # a cell more remote than this is unidentified
    pooling: Pooling | None  # for a library of labelled patients
    ranges: dict[str, Ranges]

    def shares_unit_with(self, cells: Cells) -> bool:
        return self.size_unit is not None and self.size_unit.suits(cells)
