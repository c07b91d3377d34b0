"""What a library makes of a whole case: by its cells' votes, or by all of them pooled."""

from collections import Counter

import numpy as np

from station.workflows.assessment import UNIDENTIFIED, Assessment
from station.workflows.learning.votes import majority, shares
from station.workflows.smear.attributes import place
from station.workflows.smear.cells import Cells
from station.workflows.smear.model import Retrieval
from station.workflows.smear.naming import CUT_OFF, SPLIT, UNLIKE, Verdict
from station.workflows.smear.patient_model import Pooling

_SURE_ENOUGH = 0.6  # the least probability at which a patient's class is suggested
_SAMPLED = 60  # cells that tell whether a case is like the library at all


def vote(cells: Cells, model: Retrieval, weights: dict[str, float], own: int) -> list[Verdict]:
    gallery = model.gallery
    points = place(cells.values, gallery.space)
    answers = gallery.search(points, weights, np.full(len(points), own), gallery.voters)
    verdicts = []
    for (found, distances), whole in zip(answers, cells.whole, strict=True):
        votes = [model.classes[label] for label in gallery.labels[found]]
        scores = shares(votes, model.classes)
        if not whole:
            verdicts.append(Verdict(UNIDENTIFIED, scores, CUT_OFF))
        elif len(votes) <= gallery.per_patient:
            verdicts.append(Verdict(UNIDENTIFIED, scores, "without enough other patients to compare with"))
        elif gallery.remoteness(distances) > model.reach:
            verdicts.append(Verdict(UNIDENTIFIED, scores, UNLIKE))
        elif (winner := majority(votes)) is None or votes.count(winner) <= gallery.per_patient:
            verdicts.append(Verdict(UNIDENTIFIED, scores, SPLIT))
        else:
            verdicts.append(Verdict(winner, scores))
    return verdicts


def decide_by_majority(result: Assessment, verdicts: list[Verdict], classes: list[str]) -> None:
    """The case takes the class of more than half of its cells."""
    verdicts = [one for one in verdicts if one.doubt != CUT_OFF] or verdicts
    result.scores = {name: sum(one.scores[name] for one in verdicts) / len(verdicts) for name in classes}
    winner, subject = (
        majority([one.label for one in verdicts]),
        "most cells are" if verdicts[1:] else "the cell is",
    )
    if winner is None:
        result.reason = "no class has more than half of the cells"
    elif winner == UNIDENTIFIED:
        doubts = Counter(one.doubt for one in verdicts if one.label == UNIDENTIFIED)
        result.reason = f"{subject} {doubts.most_common(1)[0][0]}"
    elif winner not in classes:
        result.reason = f"{subject} of a type that the library does not have: {winner}"
    else:
        result.label = winner


def decide_by_pooling(
    result: Assessment, cells: Cells, model: Retrieval, pooling: Pooling, weights: dict[str, float], own: int
) -> None:
    cells = cells.only(np.flatnonzero(cells.whole | ~cells.whole.any()))
    chances, count = pooling.probabilities(cells.values, own, model.shares_unit_with(cells)), len(cells.ids)
    result.scores, result.score_kind = dict(zip(model.classes, chances.tolist(), strict=True)), "probability"
    sample = vote(cells.only(np.arange(0, count, -(-count // _SAMPLED))), model, weights, own)
    if model.size_unit and not model.shares_unit_with(cells):
        result.reason = "the case's scale does not match the library's, so their sizes cannot be compared"
    elif count < pooling.least_cells:
        result.reason = f"too few leukocytes: {count} of at least {pooling.least_cells}"
    elif 2 * sum(verdict.doubt == UNLIKE for verdict in sample) > len(sample):
        result.reason = f"most cells are {UNLIKE}"
    elif chances.max() < _SURE_ENOUGH:
        result.reason = "the cells do not favour one class clearly"
    else:
        result.label = model.classes[chances.argmax()]
