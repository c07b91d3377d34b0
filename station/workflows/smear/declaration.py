"""What the smear workflow says about itself."""

from station.workflows.assessment import UNIDENTIFIED
from station.workflows.declaration import Declaration, Input, ObjectType
from station.workflows.smear import cell_types as types
from station.workflows.smear.settings import SmearSettings

WBC = Input("wbc", "WBC", "10⁹/L", 0.01, 1000)
DECLARATION = Declaration(
    name="smear",
    settings=SmearSettings,
    methods=("default", "paper"),
    noun=("leukocyte", "leukocytes"),
    object_types=(  # colours from Okabe and Ito's and from Tol's palettes for colour-blind readers
        ObjectType(types.NEUTROPHIL, "n", "#009e73"),
        ObjectType(types.LYMPHOCYTE, "l", "#56b4e9"),
        ObjectType(types.MONOCYTE, "m", "#f0e442"),
        ObjectType(types.EOSINOPHIL, "e", "#e69f00"),
        ObjectType(types.BASOPHIL, "b", "#0072b2"),
        ObjectType(types.IMMATURE, "g", "#cc79a7"),
        ObjectType(types.BLAST, "t", "#d55e00"),
        ObjectType(types.ABNORMAL, "a", "#332288"),
        ObjectType(types.ERYTHROBLAST, "r", "#882255"),
        ObjectType(types.PLATELET, "p", "#999933"),
        ObjectType(types.SMUDGE, "d", "#777777"),
        ObjectType(types.ARTEFACT, "f", "#663333"),
        ObjectType(UNIDENTIFIED, "u", "#dddddd"),
    ),
    attributes=("shape", "texture", "area", "colour", "learned"),
    quantities=(
        "leukocytes",
        *types.WHITE,
        UNIDENTIFIED,
        "nrbc_per_100_wbc",
        "wbc",
        "wbc_corrected",
        *(f"{name}_absolute" for name in types.WHITE),
    ),
    inputs=(WBC,),
    rectangle="adds",
    library_of_objects=True,
    report="blood-film",
    slide_mpp=0.25,
    simulated_settings="{library: patients}",
)
