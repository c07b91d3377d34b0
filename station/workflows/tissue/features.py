"""The columns measured for each nucleus: one name, one title and one line of meaning each."""

from station.workflows.protocol import TYPE, Column
from station.workflows.tissue.declaration import DECLARATION
from station.workflows.tissue.network_version import EMBEDDING_SIZE

PAPER_MPP = 0.25  # the scale declared for the paper's method, which gives none
TEXTURE_MPP = 0.5  # the default reads texture here, so that ×20 and ×40 measure alike
TYPES = tuple(DECLARATION.type_names)
EPITHELIAL, LYMPHOCYTE, STROMAL, OTHER = map(TYPES.index, ("epithelial", "lymphocyte", "stromal", "other"))


def _column(name: str, title: str, meaning: str, length_power: int = 0) -> Column:
    return Column(name, length_power, title=title, meaning=meaning)


_HARALICK = {
    "energy": "How few combinations of grey occur",
    "contrast": "How much the grey differs",
    "correlation": "How well one grey foretells the other",
    "variance": "How widely the greys spread",
    "homogeneity": "How alike the greys are",
    "sum_average": "The mean sum of the greys",
    "sum_variance": "How much the sum of the greys varies",
    "sum_entropy": "How disorderly the sum of the greys is",
    "entropy": "How disorderly the greys are",
    "difference_variance": "How much the difference of the greys varies",
    "difference_entropy": "How disorderly the difference of the greys is",
    "information_correlation_1": "How much one grey tells of the other (0 to -1)",
    "information_correlation_2": "How much one grey tells of the other (0 to 1)",
    "maximal_correlation": "The strongest dependence of one grey on the other",
}
PAPER_COLUMNS = (
    _column("area", "nuclear area", "The area within the nucleus's outline", 2),
    _column("roundness", "irregularity of outline", "Perimeter² / (4π × area): 1 for a circle"),
    _column("concavity", "concavity", "The mean depth of the outline's dents, in thousandths of its length"),
    _column("concavity_sd", "variation in concavity", "How much the dents' depth varies round the outline"),
    _column("grey_mean", "nuclear brightness", "The nucleus's mean grey, from 0 (black) to 255"),
    _column("grey_variance", "chromatin variance", "How much the grey varies within the nucleus"),
    _column(
        "grey_skewness", "chromatin skewness", "Above 0, pale spots in a dark nucleus; below, dark in pale"
    ),
    _column("grey_kurtosis", "chromatin kurtosis", "How much of the grey's variation lies in a few spots"),
    *(
        _column(
            f"{name}_d{distance}",
            f"{grain} chromatin {name.replace('_', ' ')}",
            f"{meaning}, for two points of a nucleus {apart}",
        )
        for distance, grain, apart in ((1, "fine", "side by side"), (3, "coarse", "three steps apart"))
        for name, meaning in _HARALICK.items()
    ),
)
PAPER_PRESET = ("concavity_sd", "grey_variance", "correlation_d1", "correlation_d3")
NUCLEAR_COLUMNS = (
    *PAPER_COLUMNS,
    _column("length", "nuclear length", "The long axis of the ellipse that fits the nucleus", 1),
    _column("width", "nuclear width", "The short axis of the ellipse that fits the nucleus", 1),
    _column("elongation", "nuclear elongation", "Length over width: 1 for a round nucleus"),
    _column("optical_density", "hyperchromasia", "The nucleus's optical density against clear glass"),
    _column("neighbour_distance", "distance between nuclei", "The mean distance to the three nearest", 1),
    _column(
        "size_contrast", "difference in size between neighbours", "0 where the six nearest match in area"
    ),
    _column(
        "polarity_loss", "loss of polarity", "0 where neighbours lie parallel, 1 where they lie every way"
    ),
    _column("crowding", "crowding", "The share of the picture round the nucleus that nuclei cover"),
    _column("tumour_like", "epithelial share", "The share of nuclei that are epithelial"),
)
PATTERN_SCALES = {
    "nucleus": "a nucleus",
    "cell": "a cell",
    "cluster": "a few cells",
    "layer": "a layer",
    "gland": "a gland",
}
PATTERN_COLUMNS = tuple(
    _column(f"{name}_{scale}", f"{title} at the scale of {thing}", meaning)
    for scale, thing in PATTERN_SCALES.items()
    for name, title, meaning in (
        ("tissue_contrast", "tissue contrast", "How strongly dark and pale alternate round the nucleus"),
        ("pallor", "pale gaps", "1 for pale gaps in dark tissue, -1 for dark spots in pale tissue"),
        ("banding", "banding of nuclei", "How far the nucleus lies in a dark band"),
        ("palisading", "palisading", "Above 0, nuclei stand across the band's edge; below 0, along it"),
        ("alignment", "alignment", "1 where the tissue's edges are parallel, 0 where they run every way"),
    )
)
LEARNED_COLUMNS = tuple(Column(f"learned_{index}", shown=False) for index in range(EMBEDDING_SIZE))
GRADED_COLUMNS = (*NUCLEAR_COLUMNS, *PATTERN_COLUMNS, *LEARNED_COLUMNS)  # what a grade may rest on
DEFAULT_COLUMNS = (
    *GRADED_COLUMNS,
    Column(TYPE, title="nucleus type", meaning="As the network names it", categories=TYPES),
    _column("mitosis", "likeness to a mitosis", "From 0 to 1. It ranks candidates, and is no probability"),
    _column(
        "territory", "territory", "The area of tissue that is nearer to this nucleus than to any other", 2
    ),
    Column("lymphocyte_likeness", shown=False),  # whatever the nucleus's size, so that it can check the scale
)
COLUMNS = {column.name: index for index, column in enumerate(DEFAULT_COLUMNS)}  # the paper's come first
