"""The columns measured for each nucleus, and the figures that sum up a field or a case."""

from typing import Literal, NamedTuple

from station.workflows.protocol import Column
from station.workflows.tissue.network_version import EMBEDDING_SIZE

PAPER_MPP = 0.25  # the scale declared for the paper's method, which gives none
TEXTURE_MPP = 0.5  # the default reads texture here, so that ×20 and ×40 measure alike

_HARALICK = (
    "energy",
    "contrast",
    "correlation",
    "variance",
    "homogeneity",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "entropy",
    "difference_variance",
    "difference_entropy",
    "information_correlation_1",
    "information_correlation_2",
    "maximal_correlation",
)
_SPOKEN = {
    "area": "nuclear area",
    "roundness": "irregularity of outline",
    "concavity": "concavity",
    "concavity_sd": "variation in concavity",
    "grey_mean": "nuclear brightness",
    "grey_variance": "chromatin variance",
    "grey_skewness": "chromatin skewness",
    "grey_kurtosis": "chromatin kurtosis",
    **{
        f"{name}_d{distance}": f"{grain} chromatin {name.replace('_', ' ')}"
        for distance, grain in ((1, "fine"), (3, "coarse"))
        for name in _HARALICK
    },
}
_SPOKEN_BEYOND = {
    "length": "nuclear length",
    "width": "nuclear width",
    "elongation": "nuclear elongation",
    "optical_density": "hyperchromasia, in optical density",
    "neighbour_distance": "distance between nuclei",
    "size_contrast": "difference in size between neighbours",
    "polarity_loss": "loss of polarity",
    "crowding": "crowding",
    "tumour_like": "share of nuclei like tumour",
}
PATTERN_SCALES = {
    "nucleus": "a nucleus",
    "cell": "a cell",
    "cluster": "a few cells",
    "layer": "a layer",
    "gland": "a gland",
}
_SPOKEN_PATTERN = {
    f"{name}_{scale}": f"{spoken} at the scale of {thing}"
    for scale, thing in PATTERN_SCALES.items()
    for name, spoken in (
        ("tissue_contrast", "tissue contrast"),
        ("pallor", "pale gaps"),
        ("banding", "banding of nuclei"),
        ("palisading", "palisading"),
        ("alignment", "alignment"),
    )
}
_ALL_SPOKEN = _SPOKEN | _SPOKEN_BEYOND | _SPOKEN_PATTERN
_LENGTH_POWERS = {"area": 2, "length": 1, "width": 1, "neighbour_distance": 1}

PAPER_FEATURES = tuple(Column(name, _LENGTH_POWERS.get(name, 0)) for name in _SPOKEN)
PAPER_PRESET = ("concavity_sd", "grey_variance", "correlation_d1", "correlation_d3")
DEFAULT_FEATURES = (
    *PAPER_FEATURES,
    *(Column(name, _LENGTH_POWERS.get(name, 0)) for name in _SPOKEN_BEYOND),
    *map(Column, _SPOKEN_PATTERN),
    *(Column(f"learned_{index}", shown=False) for index in range(EMBEDDING_SIZE)),
)
COLUMNS = {feature.name: column for column, feature in enumerate(DEFAULT_FEATURES)}  # the paper's come first


class Figure(NamedTuple):
    """One statistic of one column, over the nuclei of a field or a case."""

    column: int
    statistic: Literal["mean", "median", "p90", "cv"] = "mean"

    @property
    def feature(self) -> Column:
        """With the name and the unit of the figure."""
        of = DEFAULT_FEATURES[self.column]
        name = of.name if self.statistic == "mean" else f"{of.name}_{self.statistic}"
        return Column(name, 0 if self.statistic == "cv" else of.length_power, of.shown)

    @property
    def spoken(self) -> str:
        ending = {"mean": "", "median": ", median", "p90": ", 90th percentile", "cv": ", variation"}
        return _ALL_SPOKEN[DEFAULT_FEATURES[self.column].name] + ending[self.statistic]

    @property
    def family(self) -> Literal["nuclei", "pattern", "learned"]:
        name = DEFAULT_FEATURES[self.column].name
        return "pattern" if name in _SPOKEN_PATTERN else "nuclei" if name in _ALL_SPOKEN else "learned"


PAPER_FIGURES = tuple(Figure(column) for column in range(len(PAPER_FEATURES)))
DEFAULT_FIGURES = (
    *(Figure(column) for column in range(len(DEFAULT_FEATURES))),
    Figure(COLUMNS["area"], "median"),
    *(Figure(COLUMNS[name], "p90") for name in ("area", "optical_density")),
    *(Figure(COLUMNS[name], "cv") for name in ("area", "roundness", "elongation", "optical_density")),
)
# What a pathologist reads first, and so the start of `Assessment.features`.
LEADING = (
    "area",
    "area_cv",
    "area_p90",
    "roundness",
    "concavity",
    "elongation",
    "optical_density",
    "grey_variance",
    "crowding",
    "neighbour_distance",
    "polarity_loss",
    "tumour_like",
)
