"""What each class of cell is in the differential, whatever the laboratory calls it."""

from collections.abc import Mapping

from station.support.text import class_key
from station.workflows.assessment import UNIDENTIFIED
from station.workflows.smear import cell_types as types

WHITE_CELL, NRBC, NOT_COUNTED = "white cell", "NRBC", "not counted"
ATYPICAL = "atypical lymphoid cell"  # has a row of its own, and counts towards the lymphoid flag
_USUAL = {
    types.NEUTROPHIL: "neut, neu, seg, segmented, segmented neutrophil, band, band neutrophil, stab, pmn, "
    "neutrophil segmented, neutrophil band, sne, bne",
    types.LYMPHOCYTE: "lymph, lym, ly, small lymphocyte, large lymphocyte, large granular lymphocyte, lgl, "
    "typical lymphocyte, normal lymphocyte",
    types.MONOCYTE: "mono, mon, mo",
    types.EOSINOPHIL: "eos, eo, eosino",
    types.BASOPHIL: "baso, bas, ba",
    types.IMMATURE: "ig, promyelocyte, myelocyte, metamyelocyte, meta, pmy, my, mmy",
    types.BLAST: "myeloblast, lymphoblast, monoblast, blast cell, promonocyte",
    types.ABNORMAL: "lymphoma cell, hairy cell, prolymphocyte, sezary cell, cll, fcc, mcl",
    ATYPICAL: "reactive lymphocyte, atypical lymphocyte, variant lymphocyte, plasma cell",
    types.ERYTHROBLAST: "nrbc, nucleated red cell, nucleated rbc, nucleated red blood cell, normoblast, erb",
    types.PLATELET: "plt, thrombocyte, giant platelet, giant thrombocyte, platelet clump",
    types.SMUDGE: "smudge, smear cell, basket cell",
    types.ARTEFACT: "artifact, debris, dirt, precipitate",
    NOT_COUNTED: "red cell, rbc, erythrocyte, megakaryocyte",
    UNIDENTIFIED: "not identifiable",
}
_ROLES = {name: role for role, names in _USUAL.items() for name in (role, *names.split(", "))}
# What `smear.roles` may say of a class.
CHOICES = {class_key(role): role for role in (WHITE_CELL, NOT_COUNTED, *types.WHITE, types.PLATELET)}
CHOICES |= {class_key(NRBC): types.ERYTHROBLAST, types.ERYTHROBLAST: types.ERYTHROBLAST}
OUTSIDE = (types.ERYTHROBLAST, types.PLATELET, types.SMUDGE, types.ARTEFACT, NOT_COUNTED)


def role_of(label: str, configured: Mapping[str, str]) -> str | None:
    """A built-in type, ATYPICAL, WHITE_CELL or NOT_COUNTED; None for a name that nothing explains."""
    key = class_key(label)
    if said := next((role for name, role in configured.items() if class_key(name) == key), None):
        return CHOICES[class_key(said)]
    return _ROLES.get(key) or _ROLES.get(key.removesuffix("s"))
