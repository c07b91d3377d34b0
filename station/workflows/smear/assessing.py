"""From a case's cells to their classes, the differential, its flags, and what a library suggests."""

from collections import Counter

import numpy as np

from station.support.text import counted, spelt_as
from station.workflows.assessment import UNIDENTIFIED, Assessment, FieldResult, Layer, ObjectResult
from station.workflows.protocol import Specimen
from station.workflows.smear import columns, differential, flags, naming, suggestion
from station.workflows.smear.adaptation import adapted
from station.workflows.smear.cells import Cells, gather
from station.workflows.smear.declaration import DECLARATION, WBC
from station.workflows.smear.model import Retrieval
from station.workflows.smear.naming import Verdict
from station.workflows.smear.roles import OUTSIDE
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.similar_cells import retrieve

_NO_SUGGESTION = "the result is the differential"


def _summary(cells: Cells) -> dict[str, float]:
    """The mean of each measurement; areas only if they share a unit."""
    means = cells.values[:, columns.MEASURED].mean(axis=0).tolist()
    return {
        feature.key(1 if cells.in_um[0] else None): mean
        for feature, mean in zip(columns.SHOWN, means, strict=True)
        if not feature.length_power or np.all(cells.in_um == cells.in_um[0])
    }


def _consult(
    result: Assessment, specimen: Specimen, cells: Cells, model: Retrieval, settings: SmearSettings
) -> list[Verdict] | None:
    """Adds what the library says of the case. Returns the cells' classes, if it is a library of cells."""
    own = model.patient_codes.get(specimen.patient or "", -1)
    if not (weights := model.applicable(model.weights, cells)):
        result.reason = "the case's scale does not match the library's, whose classes differ only in size"
        return None
    if len(weights) < len(model.weights):
        result.warnings.append("The case's scale does not match the library's, so areas are left out.")
    adapting = model.labels_objects and settings.method == "default"
    if specimen.detail:
        retrieve(result, cells, specimen.query, model, own, voting=not (adapting or model.pooling))
        result.ranges = {key: ranges for key, ranges in model.ranges.items() if key in result.features}
    if model.pooling:
        suggestion.decide_by_pooling(result, cells, model, model.pooling, weights, own)
        return None
    if adapting:
        verdicts, result.score_kind = adapted(cells.values, model, own, settings.roles), "probability"
    else:
        verdicts = suggestion.vote(cells, model, weights, own)
    suggestion.decide_by_majority(result, verdicts, model.classes)
    if not model.labels_objects:
        return None
    # A smear is not "a neutrophil", and a person's class is not the station's suggestion.
    if specimen.detail and not specimen.of_one_label and (len(verdicts) > 1 or cells.corrections[0]):
        result.label, result.reason, result.scores_shown = None, _NO_SUGGESTION, False
    return verdicts


def _list_cells(cells: Cells, verdicts: list[Verdict]) -> list[ObjectResult]:
    labels = {*(verdict.label for verdict in verdicts), *filter(None, cells.corrections)}
    spelt = {label: spelt_as(label, DECLARATION.type_names) or label for label in labels}
    return [
        ObjectResult(field, number, spelt[given], by_person=True)
        if given
        else ObjectResult(field, number, spelt[verdict.label], verdict.scores, review=verdict.doubt)
        for field, number, given, verdict in zip(
            cells.fields.tolist(), cells.ids.tolist(), cells.corrections, verdicts, strict=True
        )
    ]


def _count(result: Assessment, cells: Cells, wbc: float | None, settings: SmearSettings) -> None:
    """A scrap at the picture's edge stands outside the total, unless a person names it."""
    pairs = zip(result.objects, cells.whole.tolist(), strict=True)
    judged = [cell for cell, whole in pairs if whole or cell.label != UNIDENTIFIED]
    count = differential.Count((cell.label for cell in judged), settings)
    suspects = sum(cell.review in (naming.SUSPECT, naming.LARGE) for cell in judged)
    result.count, result.flags = count.white, flags.raised(count, suspects, settings)
    result.quantities = differential.quantities(count, wbc, settings)
    result.differential = dict(Counter(cell.label for cell in result.objects).most_common())
    reasons = {label: flags.review_of(role, result.flags) for label, role in count.roles.items()}
    for cell in judged:
        if not cell.by_person:
            cell.review = cell.review or reasons[cell.label]

    white = Counter(cell.field for cell in judged if count.roles[cell.label] not in OUTSIDE)
    for field in result.fields:
        field.count = white[field.field]
    if unseen := Counter(cell.field for cell in judged if cell.review):
        result.worst_field = unseen.most_common(1)[0][0]
        by_field = {field.field: float(unseen[field.field]) for field in result.fields if not field.left_out}
        result.layers = [Layer("Cells to review", "", by_field)]
    result.headline = f"Differential of {counted(count.white, *DECLARATION.noun)}"
    if scraps := len(result.objects) - len(judged):
        result.warnings.append(f"Outside the total: {counted(scraps, 'unidentified cell')} {naming.CUT_OFF}.")
    result.warnings += [
        f"{name!r} is counted as a white cell: if it is not one, say so in smear.roles."
        for name in count.unexplained
    ]


def assess(specimen: Specimen, model: Retrieval | None, settings: SmearSettings) -> Assessment:
    result = Assessment(score_kind="share of votes", enough=settings.enough_cells)
    for field in specimen.fields:
        problem = field.measurements.problem
        result.fields.append(FieldResult(field.id, 0, flag=problem, left_out=problem))
    problems = Counter(field.flag for field in result.fields if field.flag)
    if not (fields := [field for field in specimen.fields if field.measurements.sound]):
        result.reason = problems.most_common(1)[0][0] if problems else "no leukocyte has been captured"
        return result
    cells = gather(fields)
    result.features = _summary(cells)
    result.warnings = [
        f"Left out {count} of {len(specimen.fields)} fields: {why}." for why, count in problems.items()
    ]
    if model is None:
        verdicts, result.reason = None, "there are no reference cases"
    else:
        verdicts = _consult(result, specimen, cells, model, settings)
        if result.reason and not model.labels_objects:  # the differential takes the headline
            result.warnings.insert(0, f"The library gives no suggestion: {result.reason}.")
    if specimen.detail:
        result.objects = _list_cells(cells, verdicts or naming.built_in(cells.values))
        _count(result, cells, specimen.inputs.get(WBC.name), settings)
    return result
