"""From a laboratory's confirmed cases to a model. Every choice is made inside those cases."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np

from station.errors import StationError
from station.workflows.assessment import Ranges
from station.workflows.learning.discriminant import Discriminant, fit_discriminant, standardising
from station.workflows.learning.familiarity import fit_familiarity
from station.workflows.learning.folds import patient_folds
from station.workflows.learning.ranges import class_ranges
from station.workflows.learning.threshold import NEVER, safe_threshold
from station.workflows.learning.validation_result import MOST_CLASSES
from station.workflows.protocol import Field, Reference
from station.workflows.tissue.features import EPITHELIAL
from station.workflows.tissue.figures import DEFAULT, METHODS, Method
from station.workflows.tissue.model import Atlas, TissueModel, tamed
from station.workflows.tissue.paper.bayes import QuadraticBayes
from station.workflows.tissue.paper.classifier_fit import fit_as_published
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.severity import order_by_severity
from station.workflows.tissue.summary import Summary, summarise, types_of

_NUCLEI_KEPT, _FEWEST_KEPT = 10_000, 2  # of a library and of each case, for the ranges over nuclei
_RIDGES = (0.3, 1.0, 3.0, 10.0)
_BACKGROUND = 0.1  # the emphasis on the families of figures that do not lead
_LEADING_FAMILIES = {
    "mostly on the nuclei": ["nuclei"],
    "mostly on the tissue's pattern": ["pattern"],
    "mostly on the network's activations": ["learned"],
    "on the nuclei, the tissue's pattern and the network's activations": ["nuclei", "pattern", "learned"],
}
_EMPHASES = {
    name: np.array([1.0 if figure.family in leading else _BACKGROUND for figure in DEFAULT.figures])
    for name, leading in _LEADING_FAMILIES.items()
}
# A person can check the other families by eye, so the activations lead only where they are clearly better.
_HANDICAPS = [1.0 if "learned" in leading else 0.0 for leading in _LEADING_FAMILIES.values()]


def condense(reference: Reference, library_size: int, method: Method) -> Reference:
    """Its sound fields' `Summary`, and about as many of its nuclei as any other case keeps."""
    fields = [field for field in reference.fields if field.measurements.sound]
    if not fields:
        return reference
    summary = summarise(fields, method)
    step = 1 + summary.totals.sum() // (_FEWEST_KEPT + _NUCLEI_KEPT // library_size)
    sample = [
        Field(each.id, each.measurements.only(np.arange(0, len(each.measurements.ids), step)))
        for each in fields
    ]
    return msgspec.structs.replace(reference, fields=sample, digest=summary)


def fit(references: Sequence[Reference], settings: TissueSettings) -> TissueModel:
    method = METHODS[settings.method]
    cases = _usable_cases(references, settings.minimum_nuclei, method)
    classes, ordered = order_by_severity({case.label for case in cases}, settings.known_classes)
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise StationError(
            f"training needs confirmed cases of 2 to {MOST_CLASSES} classes, each case with at least "
            f"{settings.minimum_nuclei} epithelial nuclei; the library has {len(cases)} such cases, "
            f"of {len(classes)} {'class' if len(classes) == 1 else 'classes'}"
        )
    mpp_range = _mpp_range(cases)
    atlas, centre, spread = _atlas(cases, classes)
    classifier: Discriminant | QuadraticBayes
    if settings.method == "paper":
        classifier, notes = fit_as_published(atlas, classes, settings)
        likeness = np.isin(np.arange(len(centre)), classifier.columns).astype(float)
    else:
        classifier, notes = _fit_default(atlas)
        likeness = np.ptp(classifier.means, axis=0) * np.sqrt(classifier.emphasis)
    if left_out := len(references) - len(cases):
        notes.append(
            f"{left_out} of {len(references)} cases were left out of training: they have fewer than "
            f"{settings.minimum_nuclei} epithelial nuclei in usable fields."
        )
    if mpp_range is None:
        notes.append("The scale is unknown, so sizes are in pixels: cases must come from the same optics.")
    folds = patient_folds(atlas.classes, atlas.patients)
    fields = atlas.fields()
    model = TissueModel(
        classes=classes,
        notes=notes,
        ordered=ordered,
        mpp_range=mpp_range,
        centre=centre,
        spread=spread,
        atlas=atlas,
        classifier=classifier,
        likeness=(likeness / (np.linalg.norm(likeness) + 1e-12)).astype(np.float32),
        familiarity=fit_familiarity(fields.points, fields.patients, folds[atlas.field_cases]),
        patients=np.array([len(set(atlas.patients[atlas.classes == code])) for code in range(len(classes))]),
        ranges=_nuclear_ranges(cases, atlas, classes, method),
    )
    if len(areas := [case.lymphocyte_area for case in cases if case.lymphocyte_area]) >= 3:
        model.lymphocyte_area = float(np.median(areas))
    model.case_threshold, model.field_threshold = _thresholds(model, folds)
    return model


class _Case(NamedTuple):
    """A reference's fields that can be graded."""

    id: int
    label: str
    patient: str
    fields: list[Field]
    field_figures: np.ndarray
    counts: np.ndarray
    figures: np.ndarray
    lymphocyte_area: float | None


def _usable_cases(references: Sequence[Reference], minimum_nuclei: int, method: Method) -> list[_Case]:
    cases = []
    for reference in references:
        each = reference if reference.digest else condense(reference, len(references), method)
        if isinstance(summary := each.digest, Summary):
            rows = summary.gradable
            if summary.counts @ rows >= minimum_nuclei:
                parts = list(compress(each.fields, rows)), summary.figures[rows], summary.counts[rows]
                cases.append(
                    _Case(
                        each.id,
                        each.label,
                        each.patient,
                        *parts,
                        summary.of_case(rows),
                        summary.lymphocyte_area,
                    )
                )
    return cases


def _mpp_range(cases: list[_Case]) -> tuple[float, float] | None:
    scales = [field.measurements.mpp for case in cases for field in case.fields]
    known = [mpp for mpp in scales if mpp]
    if 0 < len(known) < len(scales):
        raise StationError(
            f"{len(known)} of the library's pictures have a scale and {len(scales) - len(known)} have "
            "none; pixels cannot be compared with micrometres, so give the scale or remove one kind"
        )
    return (min(known), max(known)) if known else None


def _atlas(cases: list[_Case], classes: list[str]) -> tuple[Atlas, np.ndarray, np.ndarray]:
    """With the centre and spread that standardised it."""
    field_figures = np.concatenate([case.field_figures for case in cases])
    field_cases = np.repeat(np.arange(len(cases)), [len(case.fields) for case in cases])
    counts = np.concatenate([case.counts for case in cases])
    centre, spread = (value.astype(np.float32) for value in standardising(field_figures))
    names, patients = np.unique([case.patient for case in cases], return_inverse=True)
    atlas = Atlas(
        references=np.array([case.id for case in cases]),
        classes=np.array([classes.index(case.label) for case in cases]),
        patients=patients,
        patient_names=names.tolist(),
        points=(np.array([case.figures for case in cases]) - centre) / spread,
        field_ids=np.array([field.id for case in cases for field in case.fields]),
        field_cases=field_cases,
        field_weights=counts / np.bincount(field_cases, counts)[field_cases],
        field_points=(field_figures - centre) / spread,
    )
    return atlas, centre, spread


def _fit_default(atlas: Atlas) -> tuple[Discriminant, list[str]]:
    classifier = fit_discriminant(
        tamed(atlas.fields()), tamed(atlas.cases()), list(_EMPHASES.values()), _RIDGES, _HANDICAPS
    )
    chosen = next(name for name, emphasis in _EMPHASES.items() if emphasis is classifier.emphasis)
    return classifier, [
        f"Cross-validation over {len(atlas.patient_names)} patients chose a linear discriminant {chosen}, "
        f"with a ridge of {classifier.ridge:g}.",
        "Probabilities are calibrated on held-out patients, taking the classes as equally likely beforehand.",
    ]


def _thresholds(model: TissueModel, folds: np.ndarray) -> tuple[float, float]:
    """For cases and for single fields, from how the classifier does without each fold's patients."""
    examples, tested = model.examples(), (model.atlas.cases(), model.atlas.fields())
    fold_of = np.zeros(len(model.atlas.patient_names), int)
    fold_of[model.atlas.patients] = folds
    held_out = [np.zeros((len(each.classes), len(model.classes))) for each in tested]
    for fold in np.unique(folds):
        rest = examples.only(fold_of[examples.patients] != fold)
        if len(np.unique(rest.classes)) == len(model.classes):
            without = msgspec.structs.replace(model, classifier=model.classifier.refitted(rest))
            for scores, each in zip(held_out, tested, strict=True):
                rows = fold_of[each.patients] == fold
                scores[rows] = without.probabilities(each.points[rows])
    of_cases, of_fields = (
        safe_threshold(scores[rows], each.classes[rows], each.patients[rows]) if rows.any() else NEVER
        for scores, each in zip(held_out, tested, strict=True)
        for rows in [scores.any(1)]
    )
    return of_cases, of_fields


def _nuclear_ranges(
    cases: list[_Case], atlas: Atlas, classes: list[str], method: Method
) -> dict[str, Ranges]:
    shown = [each for each in method.figures if each.statistic == "mean" and each.column.shown]
    fields = [field for case in cases for field in case.fields]
    values = np.concatenate([field.measurements.values for field in fields])
    codes = np.repeat(atlas.classes[atlas.field_cases], [len(field.measurements.ids) for field in fields])
    rows = np.concatenate([types_of(field, method) for field in fields]) == EPITHELIAL
    ranges = class_ranges(values[rows][:, [each.source for each in shown]], codes[rows], classes)
    mpp = fields[0].measurements.mpp
    return {figure.column.key(mpp): each for figure, each in zip(shown, ranges, strict=True)}
