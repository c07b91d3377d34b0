"""From a cell's chances to its class, or to the reason that it has none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from station.workflows.assessment import UNIDENTIFIED
from station.workflows.smear import cell_types as types
from station.workflows.smear import columns

SPLIT, UNLIKE = "between classes, on a split vote", "unlike any reference"
CUT_OFF = "cut off by the edge of the picture"
SUSPECT = "a lymphoid cell unlike normal ones, which may be a blast"
LARGE = "large for a lymphocyte"
_SEEN = {
    types.DAMAGED: "damaged or smudged",
    types.NO_CELL: "perhaps not a leukocyte",
    types.TISSUE: "unlike any blood cell",
}
_SURE = 0.55
COARSEST_MPP = 0.45  # beyond this, granules and chromatin are lost
_BLAST_CHANCE = 0.1  # a lymphocyte with this much is not passed as one
_LARGE_NUCLEUS_UM2 = 95


class Verdict(NamedTuple):
    label: str  # a class, or UNIDENTIFIED
    scores: dict[str, float]
    doubt: str | None = None  # why a person should look


def verdicts(
    values: np.ndarray, chances: np.ndarray, names: Sequence[str], roles: Sequence[str | None]
) -> list[Verdict]:
    """For (n, features) rows and their (n, names) chances. `roles` has the role of each name."""
    blast = chances[:, [role == types.BLAST for role in roles]].sum(axis=1)
    ranks = np.argsort(-chances, axis=1)[:, :2].tolist()
    facts = blast, values[:, columns.NUCLEUS_UM2.start], values[:, columns.WORKING_MPP.start]
    whole, found = columns.whole(values).tolist(), []
    for row, (shares, (first, second), (blast_chance, nucleus_um2, mpp)) in enumerate(
        zip(chances.astype(float).round(4).tolist(), ranks, np.column_stack(facts).tolist(), strict=True)
    ):
        label, doubt, lymphoid = UNIDENTIFIED, None, roles[first] == types.LYMPHOCYTE
        if not whole[row]:
            doubt = CUT_OFF
        elif mpp > COARSEST_MPP:
            doubt = "too coarsely pictured to be named"
        elif names[first] in _SEEN:
            doubt = _SEEN[names[first]]
        elif lymphoid and blast_chance >= _BLAST_CHANCE:
            doubt = SUSPECT
        elif shares[first] < _SURE:
            doubt = _SEEN.get(names[second], f"between {names[first]} and {names[second]}")
        else:
            label, doubt = names[first], LARGE if lymphoid and nucleus_um2 >= _LARGE_NUCLEUS_UM2 else None
        scores = {name: share for name, share in zip(names, shares, strict=True) if name not in _SEEN}
        found.append(Verdict(label, scores, doubt))
    return found


def built_in(values: np.ndarray) -> list[Verdict]:
    """By the shipped network alone."""
    return verdicts(values, values[:, columns.CHANCES], types.OUTPUTS, types.OUTPUTS)
