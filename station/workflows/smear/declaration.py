"""What the smear workflow says about itself."""

from station.workflows.assessment import UNIDENTIFIED
from station.workflows.declaration import Declaration, Input, ObjectType
from station.workflows.smear.settings import SmearSettings

DECLARATION = Declaration(
    name="smear",
    settings=SmearSettings,
    methods=("default", "paper"),
    noun=("leukocyte", "leukocytes"),
    object_types=(
        ObjectType("neutrophil", "n", "#009e73"),
        ObjectType("lymphocyte", "l", "#56b4e9"),
        ObjectType("monocyte", "m", "#f0e442"),
        ObjectType("eosinophil", "e", "#e69f00"),
        ObjectType("basophil", "b", "#0072b2"),
        ObjectType("immature granulocyte", "g", "#cc79a7"),
        ObjectType("blast", "t", "#d55e00"),
        ObjectType("erythroblast", "r", "#882255"),
        ObjectType("platelet", "p", "#999933"),
        ObjectType(UNIDENTIFIED, "u", "#dddddd"),
    ),
    attributes=("shape", "texture", "area", "colour", "learned"),
    inputs=(Input("wbc", "WBC", "10⁹/L", 0.01, 1000),),
    rectangle="adds",
    library_of_objects=True,
    report="blood-film",
)
