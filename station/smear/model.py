"""What is kept of a library of smears."""

from station.smear.cells import SizeUnit
from station.smear.gallery import Gallery
from station.smear.pooling import Pooling
from station.workflow import Model


class Retrieval(Model, kw_only=True):
    gallery: Gallery
    patient_codes: dict[str, int]
    size_unit: SizeUnit | None  # None where the library's areas are in several units
    weights: dict[str, float]
    reach: float  # a cell further than this from every reference is unidentified
    pooling: Pooling | None  # for a library of labelled patients
    ranges: dict[str, dict[str, tuple[float, float, float]]]
