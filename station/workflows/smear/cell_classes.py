"""From a case's cells to their classes, their likes and a suggestion. NumPy alone."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from station.workflows.assessment import UNIDENTIFIED, Assessment, FieldResult, Neighbour, ObjectResult, Query
from station.workflows.learning.votes import majority, shares
from station.workflows.protocol import Specimen
from station.workflows.smear import columns
from station.workflows.smear.attributes import place
from station.workflows.smear.cells import Cells, gather
from station.workflows.smear.model import Retrieval
from station.workflows.smear.patient_model import Pooling

_RETRIEVED = 8
_SURE_ENOUGH = 0.6  # the least probability at which a patient's class is suggested
_UNLIKE = "unlike any reference"


class _Verdict(NamedTuple):
    label: str  # a class, or UNIDENTIFIED
    scores: dict[str, float]
    doubt: str | None = None  # why it is unidentified


def _summary(cells: Cells) -> dict[str, float]:
    """The mean of each measurement; areas only if they share a unit."""
    means = cells.values[:, columns.MEASURED].mean(axis=0).tolist()
    return {
        feature.key(1 if cells.in_um[0] else None): mean
        for feature, mean in zip(columns.SHOWN, means, strict=True)
        if not feature.length_power or np.all(cells.in_um == cells.in_um[0])
    }


def _applicable(weights: dict[str, float], model: Retrieval, cells: Cells) -> dict[str, float]:
    """Those of the weights that can be used here, summing to 1."""
    kept = {
        name: weight
        for name, weight in weights.items()
        if name in model.gallery.spreads and (name != "area" or model.shares_unit_with(cells))
    }
    return {name: weight / sum(kept.values()) for name, weight in kept.items()}


def _vote(cells: Cells, model: Retrieval, weights: dict[str, float], own: int) -> list[_Verdict]:
    gallery = model.gallery
    points = place(cells.values, gallery.space)
    answers = gallery.search(points, weights, np.full(len(points), own), gallery.voters)
    verdicts = []
    for (found, distances), correction, whole in zip(answers, cells.corrections, cells.whole, strict=True):
        votes = [model.classes[label] for label in gallery.labels[found]]
        scores = shares(votes, model.classes)
        if correction:
            verdicts.append(_Verdict(correction, dict.fromkeys(model.classes, 0.0) | {correction: 1.0}))
        elif len(votes) <= gallery.per_patient:
            verdicts.append(_Verdict(UNIDENTIFIED, scores, "without enough other patients to compare with"))
        elif not whole:
            verdicts.append(_Verdict(UNIDENTIFIED, scores, "cut off by the edge of the picture"))
        elif gallery.remoteness(distances) > model.reach:
            verdicts.append(_Verdict(UNIDENTIFIED, scores, _UNLIKE))
        elif (winner := majority(votes)) is None or votes.count(winner) <= gallery.per_patient:
            verdicts.append(_Verdict(UNIDENTIFIED, scores, "between classes, on a split vote"))
        else:
            verdicts.append(_Verdict(winner, scores))
    return verdicts


def _decide_by_votes(result: Assessment, verdicts: list[_Verdict]) -> None:
    """The case takes the class of more than half of its cells."""
    totals: Counter[str] = Counter()
    for verdict in verdicts:
        totals.update(verdict.scores)
    result.scores = {name: total / len(verdicts) for name, total in totals.items()}
    winner = majority([verdict.label for verdict in verdicts])
    if winner is None:
        result.reason = "no class has more than half of the cells"
    elif winner == UNIDENTIFIED:
        doubts = Counter(one.doubt or UNIDENTIFIED for one in verdicts if one.label == UNIDENTIFIED)
        subject = "the cell is" if len(verdicts) == 1 else "most cells are"
        result.reason = f"{subject} {doubts.most_common(1)[0][0]}"
    else:
        result.label = winner


def _decide_by_pooling(
    result: Assessment, cells: Cells, verdicts: list[_Verdict], model: Retrieval, pooling: Pooling, own: int
) -> None:
    chances = pooling.probabilities(cells.values, own, model.shares_unit_with(cells))
    result.scores, result.score_kind = dict(zip(model.classes, chances.tolist(), strict=True)), "probability"
    if model.size_unit and not model.shares_unit_with(cells):
        result.reason = "the case's scale does not match the library's, so their sizes cannot be compared"
    elif len(verdicts) < pooling.least_cells:
        result.reason = f"too few leukocytes: {len(verdicts)} of at least {pooling.least_cells}"
    elif 2 * sum(verdict.doubt == _UNLIKE for verdict in verdicts) > len(verdicts):
        result.reason = f"most cells are {_UNLIKE}"
    elif chances.max() < _SURE_ENOUGH:
        result.reason = "the cells do not favour one class clearly"
    else:
        result.label = model.classes[chances.argmax()]


def _queried_row(cells: Cells, query: Query) -> int:
    """The cell that the person chose; or else the largest nucleus of the chosen or the latest field."""
    in_field = cells.fields == (cells.fields[-1] if query.field is None else query.field)
    chosen = in_field & (cells.ids == query.object)
    return int(np.lexsort((cells.values[:, columns.NUCLEUS_AREA.start], cells.whole, chosen, in_field))[-1])


def _retrieve(
    result: Assessment, cells: Cells, query: Query, model: Retrieval, weights: dict[str, float], own: int
) -> None:
    cell, gallery = cells.only(np.array([_queried_row(cells, query)])), model.gallery
    if query.attributes:
        weights = _applicable(dict.fromkeys(query.attributes, 1), model, cell)
        for name in sorted({*query.attributes} - {*weights}):
            cause = "the scales do not match" if name == "area" else "this method has no such attribute"
            result.warnings.append(f"The search leaves out {name}: {cause}.")
    result.queried = Query(int(cell.fields[0]), int(cell.ids[0]), tuple(weights))
    if weights:
        point = place(cell.values, gallery.space)
        found, distances = next(gallery.search(point, weights, np.array([own]), _RETRIEVED))
        for rank, (index, distance) in enumerate(zip(found, distances.tolist(), strict=True)):
            reference, field, number = gallery.origins[index].tolist()
            votes = rank < gallery.voters and not query.attributes and model.pooling is None
            label = model.classes[gallery.labels[index]]
            result.neighbours.append(Neighbour(reference, label, distance, field, number, votes))


def _list_cells(result: Assessment, cells: Cells, verdicts: list[_Verdict]) -> None:
    places = zip(cells.fields.tolist(), cells.ids.tolist(), cells.corrections, verdicts, strict=True)
    result.objects = [
        ObjectResult(field, number, verdict.label, verdict.scores, by_person=correction is not None)
        for field, number, correction, verdict in places
    ]
    result.differential = dict(Counter(verdict.label for verdict in verdicts).most_common())


def assess(specimen: Specimen, model: Retrieval | None, enough: int) -> Assessment:
    result = Assessment(score_kind="share of votes", enough=enough)
    result.fields = [
        FieldResult(
            field.id, len(field.measurements.ids) * field.measurements.sound, flag=field.measurements.problem
        )
        for field in specimen.fields
    ]
    problems = Counter(field.flag for field in result.fields if field.flag)
    if not (fields := [field for field in specimen.fields if field.measurements.sound]):
        result.reason = problems.most_common(1)[0][0] if problems else "no leukocyte has been captured"
        return result
    cells = gather(fields)
    result.count, result.features = len(cells.ids), _summary(cells)
    result.warnings = [
        f"Left out {count} of {len(specimen.fields)} fields: {why}." for why, count in problems.items()
    ]
    if model is None:
        result.reason = "there are no reference cases"
        _list_cells(result, cells, [_Verdict(label or UNIDENTIFIED, {}) for label in cells.corrections])
        return result

    own = model.patient_codes.get(specimen.patient or "", -1)
    if not (weights := _applicable(model.weights, model, cells)):
        result.reason = "the case's scale does not match the library's, whose classes differ only in size"
        return result
    if len(weights) < len(model.weights):
        result.warnings.append("The case's scale does not match the library's, so areas are left out.")
    verdicts = _vote(cells, model, weights, own)
    sound = cells.whole | np.array([label is not None for label in cells.corrections])
    counted = np.flatnonzero(sound | ~sound.any())
    voting = [verdicts[row] for row in counted]
    if model.pooling:
        _decide_by_pooling(result, cells.only(counted), voting, model, model.pooling, own)
    else:
        _decide_by_votes(result, voting)
    if specimen.detail:
        _list_cells(result, cells, verdicts)
        _retrieve(result, cells, specimen.query, model, weights, own)
        result.ranges = {key: ranges for key, ranges in model.ranges.items() if key in result.features}
    return result
