"""The kinds of cell that the station knows without a library."""

NORMAL = ("neutrophil", "lymphocyte", "monocyte", "eosinophil", "basophil")
NEUTROPHIL, LYMPHOCYTE, MONOCYTE, EOSINOPHIL, BASOPHIL = NORMAL
IMMATURE, BLAST, ERYTHROBLAST, PLATELET = "immature granulocyte", "blast", "erythroblast", "platelet"
ABNORMAL, SMUDGE, ARTEFACT = "abnormal lymphocyte", "smudge cell", "artefact"  # only people give these
WHITE = (*NORMAL, IMMATURE, BLAST, ABNORMAL)  # in the differential's order

TYPES = (*NORMAL, IMMATURE, BLAST, ERYTHROBLAST, PLATELET)  # what the network may call a cell
DAMAGED, NO_CELL, TISSUE = "damaged", "no cell", "tissue"  # what else it may see
OUTPUTS = (*TYPES, DAMAGED, NO_CELL, TISSUE)
