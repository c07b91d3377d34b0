"""What the H&E workflow says about itself."""

from station.workflows.declaration import Declaration, Mark, ObjectType
from station.workflows.tissue.settings import TissueSettings

DECLARATION = Declaration(
    name="tissue",
    settings=TissueSettings,
    methods=("default", "paper"),
    noun=("nucleus", "nuclei"),
    object_types=(
        ObjectType("epithelial", "e", "#009e73"),
        ObjectType("lymphocyte", "l", "#56b4e9"),
        ObjectType("stromal", "s", "#f0e442"),
        ObjectType("other", "o", "#d55e00"),
    ),
    quantities=(
        "median_area",
        "area_sd",
        "ten_largest_area",
        "size_to_lymphocytes",
        "elongation",
        "polarity",
        "epithelial_share",
        "tumour_area",
        "lymphocytes_per_mm2",
        "mitoses_per_mm2",
    ),
    marks=(Mark("mitosis", "mitoses"),),
    report="transurethral-resection",
)
