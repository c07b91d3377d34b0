"""From a case's measurements to a suggestion, or to the reason for none. Needs NumPy alone."""

from collections.abc import Sequence

import msgspec
import numpy as np

from station.workflows.assessment import Assessment, FieldResult
from station.workflows.learning.discriminant import probabilities
from station.workflows.learning.neighbours import squared_lengths
from station.workflows.protocol import Field, Specimen
from station.workflows.tissue.evidence import evidence, named_figures, similar_cases
from station.workflows.tissue.model import TissueModel
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.summary import figures_of, summarise

LEAST_LEAD = 0.1  # of the likeliest class over the next
FLAG_PROBABILITY = 0.8  # of a field's being more severe than its case
SCALE_TOLERANCE = 2.2  # one step of objective, as from ×20 to ×40, and no more
_CASES_AT_ONCE = 256
NO_MODEL = (
    "There is no trained model: import confirmed cases of at least two classes into the library, then train"
)


def assess(specimen: Specimen, model: TissueModel | None, settings: TissueSettings) -> Assessment:
    results = {
        id(field): FieldResult(field.id, len(field.measurements.ids), flag=field.measurements.problem)
        for field in specimen.fields
    }
    fields, objection, warnings = _usable_fields(specimen.fields)
    assessment = Assessment(
        count=sum(len(field.measurements.ids) for field in fields),
        enough=settings.enough_nuclei,
        fields=list(results.values()),
        warnings=warnings,
        ranges=model.ranges if model and specimen.detail else {},
    )
    if not fields:
        assessment.reason = objection or (_too_few(0, 0, settings) if model else NO_MODEL)
        return assessment

    summary = specimen.digest or summarise([field.measurements.values for field in fields])
    figures, mpp = figures_of(fields[0].measurements.values), fields[0].measurements.mpp
    if specimen.detail:
        assessment.features = named_figures(figures, summary.case, mpp)
    if model is None or (mpp is None) != (model.mpp_range is None):
        assessment.reason = objection or (_scale_mismatch(fields, model) if model else NO_MODEL)
        assessment.ranges = {}
        return assessment

    own = model.atlas.patient_code(specimen.patient)
    if own is not None:
        others = model.examples()
        others = others.only(others.patients != own)
        if missing := set(range(len(model.classes))).difference(np.unique(others.classes).tolist()):
            assessment.reason = f"The library has no other patient with {model.classes[min(missing)]}"
            return assessment
        model = msgspec.structs.replace(model, classifier=model.classifier.refitted(others))

    points = (np.vstack([summary.case, summary.fields]) - model.centre) / model.spread
    scores = probabilities(model.classifier.log_scores(model.readable(points)).astype(float))
    assessment.scores = dict(zip(model.classes, scores[0].tolist(), strict=True))
    objection = objection or _scale_mismatch(fields, model)
    strangeness = _strangeness(model, points[0], own)
    assessment.reason = (
        objection
        or _too_few(int(summary.counts.sum()), summary.nuclei, settings)
        or strangeness
        or _split(model.classes, scores[0])
    )
    if assessment.reason is None:
        assessment.label = model.classes[scores[0].argmax()]
    if specimen.detail:
        assessment.evidence = evidence(model, points[0], scores[0], figures, own)
        assessment.neighbours = similar_cases(model, points[0], own)
        gradable = (summary.counts >= settings.minimum_nuclei) & (not objection and not strangeness)
        _grade_fields([results[id(field)] for field in fields], scores, gradable, model, assessment)
        if settings.method == "paper":
            assessment.warnings.append("The paper's method gives Bayes posteriors, which are not calibrated.")
    return assessment


def _usable_fields(fields: Sequence[Field]) -> tuple[list[Field], str | None, list[str]]:
    """The fields to sum up, why they must not lead to a suggestion, and warnings.

    A few faulty fields are left out. When half are faulty the others are suspect too.
    """
    faults = [field.measurements.problem for field in fields if field.measurements.problem]
    filled = [field for field in fields if len(field.measurements.ids)]
    sound = [field for field in filled if not field.measurements.problem]
    objection = faults[0] if faults and len(faults) >= len(sound) else None
    warnings = (
        [f"{len(faults)} of {len(fields)} fields left out. {faults[0]}."] if faults and not objection else []
    )
    usable = sound or filled
    scaled = [field for field in usable if field.measurements.mpp]
    if 0 < len(scaled) < len(usable):
        return (
            scaled,
            objection or "Some fields have a scale and some have none, so their sizes do not match",
            warnings,
        )
    return usable, objection, warnings


def _scale_mismatch(fields: Sequence[Field], model: TissueModel) -> str | None:
    scales = [field.measurements.mpp for field in fields if field.measurements.mpp]
    if model.mpp_range is None:
        return (
            "The scale does not match: the library's is unknown, so its sizes are in pixels"
            if scales
            else None
        )
    if not scales:
        return "The scale does not match: this case's is unknown, and the library's sizes are in micrometres"
    finest, coarsest = model.mpp_range
    for mpp in scales:
        if not finest / SCALE_TOLERANCE <= mpp <= coarsest * SCALE_TOLERANCE:
            library = f"{finest:.3g}" if finest == coarsest else f"{finest:.3g} to {coarsest:.3g}"
            return f"The scale does not match: {mpp:.3g} µm per pixel here, {library} in the library"
    return None


def _too_few(graded: int, count: int, settings: TissueSettings) -> str | None:
    if graded >= settings.minimum_nuclei:
        return None
    others = f", besides {count - graded} like lymphocytes or stroma" if count > graded else ""
    return f"Too few nuclei: {graded} of the {settings.minimum_nuclei} needed{others}"


def _strangeness(model: TissueModel, point: np.ndarray, own: int | None) -> str | None:
    for start in range(0, len(model.atlas.points), _CASES_AT_ONCE):  # most find a like among the first
        rows = slice(start, start + _CASES_AT_ONCE)
        near = squared_lengths(model.atlas.points[rows] - point) <= model.strange_distance**2
        if (near & (model.atlas.patients[rows] != own)).any():
            return None
    return "This case is unlike any reference case: check the tissue, the stain and the scale"


def _split(classes: list[str], scores: np.ndarray) -> str | None:
    first, second = np.argsort(-scores, kind="stable")[:2]
    if scores[first] - scores[second] >= LEAST_LEAD:
        return None
    return f"The evidence is split between {classes[first]} and {classes[second]}"


def _grade_fields(
    results: list[FieldResult],
    scores: np.ndarray,
    gradable: np.ndarray,
    model: TissueModel,
    assessment: Assessment,
) -> None:
    """Row 0 of `scores` is the case. A tumour is graded by its worst part, which a mean would hide."""
    of_case = scores[0].argmax()
    worse = (
        np.arange(len(model.classes)) > of_case if model.ordered else np.arange(len(model.classes)) != of_case
    )
    flagged = 0
    for result, row, sound in zip(results, scores[1:], gradable, strict=True):
        result.scores = dict(zip(model.classes, row.tolist(), strict=True))
        if sound and not _split(model.classes, row):
            result.label = model.classes[row.argmax()]
            if worse[row.argmax()] and row[worse].sum() >= FLAG_PROBABILITY:
                result.flag = f"Looks {result.label} in a case that is otherwise {model.classes[of_case]}"
                flagged += 1
    if flagged:
        looks = "looks" if flagged == 1 else "look"
        how = "more severe than" if model.ordered else "unlike"
        assessment.warnings.append(f"{flagged} of {len(results)} fields {looks} {how} the case as a whole.")
