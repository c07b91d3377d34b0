"""What a pathologist knows and can use with no library: sizes, shapes and counts, with their limits."""

import numpy as np

from station.workflows.assessment import Quantity
from station.workflows.tissue.limits import Blocks, count_limits, limits, ratio
from station.workflows.tissue.nuclei_table import NucleiTable

FEWEST = 10  # nuclei of a type, for anything to be said of them
_SIZE, _SHAPE, _TISSUE = "Size of epithelial nuclei", "Shape of epithelial nuclei", "Tissue"
_DESCRIBED = {  # title, unit, group, meaning
    "median_area": ("median nuclear area", "µm²", _SIZE, "Half the epithelial nuclei are larger than this"),
    "area_sd": ("SD of nuclear area", "µm²", _SIZE, "How much they differ in size: their pleomorphism"),
    "ten_largest_area": ("mean of the ten largest", "µm²", _SIZE, "MNA10. It rises as more nuclei are seen"),
    "size_to_lymphocytes": (
        "size against lymphocytes",
        "×",
        _SIZE,
        "Their median area over that of this case's lymphocytes, so it needs no scale",
    ),
    "elongation": ("median elongation", "", _SHAPE, "Length over width: 1 for a round nucleus"),
    "polarity": (
        "polarity",
        "",
        _SHAPE,
        "1 where neighbours lie parallel, about 0.4 where they lie at random",
    ),
    "epithelial_share": ("epithelial share", "%", _TISSUE, "The share of nuclei that are epithelial"),
    "tumour_area": ("area of epithelium", "mm²", _TISSUE, "The tissue nearest to epithelial nuclei"),
    "lymphocytes_per_mm2": ("lymphocytes", "/mm²", _TISSUE, "Per mm² of all the tissue in view"),
    "mitoses_per_mm2": ("mitoses", "/mm²", _TISSUE, "Those that a person accepted, per mm² of epithelium"),
}


def quantities(nuclei: NucleiTable, scale_holds: bool) -> dict[str, Quantity]:
    """With no scale, areas are in pixels and there are no densities. With a wrong one there is neither."""
    found = {
        name: Quantity(title=title, value=None, unit=unit, group=group, meaning=meaning)
        for name, (title, unit, group, meaning) in _DESCRIBED.items()
    }

    def give(name: str, values: np.ndarray, rows: np.ndarray) -> None:
        quantity = found[name]
        quantity.value, quantity.count = float(values[0]), int(np.count_nonzero(rows))
        quantity.low, quantity.high = limits(values)

    blocks, area, epithelial = Blocks(nuclei.sizes), nuclei["area"], nuclei.epithelial
    give("epithelial_share", 100 * blocks.mean(epithelial, np.ones_like(epithelial)), epithelial)
    if np.count_nonzero(epithelial) >= FEWEST:
        median = blocks.median(area, epithelial)
        if scale_holds:
            give("median_area", median, epithelial)
            give("area_sd", blocks.deviation(area, epithelial), epithelial)
            give("ten_largest_area", blocks.mean_of_largest(area, epithelial, 10), epithelial)
        if np.count_nonzero(nuclei.lymphocytes) >= FEWEST:
            give("size_to_lymphocytes", median / blocks.median(area, nuclei.lymphocytes), nuclei.lymphocytes)
        give("elongation", blocks.median(nuclei["elongation"], epithelial), epithelial)
        give("polarity", 1 - blocks.mean(nuclei["polarity_loss"], epithelial), epithelial)
    if not nuclei.mpp:
        for name in ("median_area", "area_sd", "ten_largest_area"):
            found[name].unit = "px²"
    elif scale_holds:
        territory = nuclei["territory"] / 1e6
        tissue, tumour = blocks.total(territory), float(territory @ epithelial)
        found["tumour_area"].value = tumour
        if tissue[0]:
            give("lymphocytes_per_mm2", ratio(blocks.total(nuclei.lymphocytes), tissue), nuclei.lymphocytes)
            _as_a_density(found["lymphocytes_per_mm2"], nuclei.lymphocytes, float(tissue[0]))
        if tumour and (nuclei.accepted | nuclei.rejected).any():  # until someone looks, none is not zero
            _as_a_density(found["mitoses_per_mm2"], nuclei.accepted, tumour)
    if (nuclei.accepted | nuclei.rejected).any():
        found["mitoses_per_mm2"].count = int(np.count_nonzero(nuclei.accepted))
    return found


def _as_a_density(quantity: Quantity, rows: np.ndarray, area: float) -> None:
    """Its limits are at least those of the count."""
    count = int(np.count_nonzero(rows))
    low, high = (each / area for each in count_limits(count))
    quantity.value = count / area
    quantity.low = low if quantity.low is None else min(low, quantity.low)
    quantity.high = max(high, quantity.high or 0)
