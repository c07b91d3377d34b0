"""From a laboratory's confirmed cases to a model. Every choice is made inside those cases."""

from collections.abc import Sequence

import msgspec
import numpy as np

from station.errors import StationError
from station.workflows.assessment import Ranges
from station.workflows.learning.discriminant import Discriminant, fit_discriminant, standardising
from station.workflows.learning.neighbours import euclidean
from station.workflows.learning.ranges import class_ranges
from station.workflows.learning.validation_result import MOST_CLASSES
from station.workflows.protocol import Field, Reference
from station.workflows.tissue.features import (
    COLUMNS,
    DEFAULT_FEATURES,
    DEFAULT_FIGURES,
    PAPER_FIGURES,
    PAPER_PRESET,
)
from station.workflows.tissue.model import Atlas, TissueModel, tamed
from station.workflows.tissue.paper.bayes import QuadraticBayes, fit_bayes, leave_one_out
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.severity import order_by_severity
from station.workflows.tissue.summary import graded, summarise

_STRANGE = 1.5  # times the distance within which 95% of the library's fields find another patient's case
_SAMPLE = 500  # fields that set that distance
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
    name: np.array([1.0 if figure.family in leading else _BACKGROUND for figure in DEFAULT_FIGURES])
    for name, leading in _LEADING_FAMILIES.items()
}
# A person can check the other families by eye, so the activations lead only where they are clearly better.
_HANDICAPS = [1.0 if "learned" in leading else 0.0 for leading in _LEADING_FAMILIES.values()]


def condense(reference: Reference, library_size: int) -> Reference:
    """Its sound fields' `Summary`, and about as many of its nuclei as any other case keeps."""
    fields = [field for field in reference.fields if field.measurements.sound]
    if not fields:
        return reference
    summary = summarise([field.measurements.values for field in fields])
    step = 1 + summary.nuclei // (_FEWEST_KEPT + _NUCLEI_KEPT // library_size)
    sample = [
        Field(each.id, each.measurements.only(np.arange(0, len(each.measurements.ids), step)))
        for each in fields
    ]
    return msgspec.structs.replace(reference, fields=sample, digest=summary)


def fit(references: Sequence[Reference], settings: TissueSettings) -> TissueModel:
    cases = _usable_cases(references, settings.minimum_nuclei)
    classes, ordered = order_by_severity({case.label for case in cases}, settings.known_classes)
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise StationError(
            f"training needs confirmed cases of 2 to {MOST_CLASSES} classes, each case with at least "
            f"{settings.minimum_nuclei} nuclei in usable fields; the library has {len(cases)} such cases, "
            f"of {len(classes)} {'class' if len(classes) == 1 else 'classes'}"
        )
    mpp_range = _mpp_range(cases)
    atlas, centre, spread = _atlas(cases, classes)
    classifier: Discriminant | QuadraticBayes
    if settings.method == "paper":
        classifier, notes = _fit_as_published(atlas, classes, settings)
        likeness = np.isin(np.arange(len(centre)), classifier.columns).astype(float)
    else:
        classifier, notes = _fit_default(atlas)
        likeness = np.ptp(classifier.means, axis=0) * np.sqrt(classifier.emphasis)
    if left_out := len(references) - len(cases):
        notes.append(
            f"{left_out} of {len(references)} cases were left out of training: they have fewer than "
            f"{settings.minimum_nuclei} nuclei in usable fields."
        )
    if mpp_range is None:
        notes.append("The scale is unknown, so sizes are in pixels: cases must come from the same optics.")
    return TissueModel(
        classes=classes,
        notes=notes,
        ordered=ordered,
        mpp_range=mpp_range,
        centre=centre,
        spread=spread,
        atlas=atlas,
        classifier=classifier,
        likeness=(likeness / (np.linalg.norm(likeness) + 1e-12)).astype(np.float32),
        strange_distance=_strange_distance(atlas),
        ranges=_nuclear_ranges(cases, atlas, classes),
    )


def _usable_cases(references: Sequence[Reference], minimum_nuclei: int) -> list[Reference]:
    cases = (each if each.digest else condense(each, len(references)) for each in references)
    return [case for case in cases if case.digest and case.digest.counts.sum() >= minimum_nuclei]


def _mpp_range(cases: list[Reference]) -> tuple[float, float] | None:
    scales = [field.measurements.mpp for case in cases for field in case.fields]
    known = [mpp for mpp in scales if mpp]
    if 0 < len(known) < len(scales):
        raise StationError(
            f"{len(known)} of the library's pictures have a scale and {len(scales) - len(known)} have "
            "none; pixels cannot be compared with micrometres, so give the scale or remove one kind"
        )
    return (min(known), max(known)) if known else None


def _atlas(cases: list[Reference], classes: list[str]) -> tuple[Atlas, np.ndarray, np.ndarray]:
    """With the centre and spread that standardised it."""
    field_figures = np.concatenate([case.digest.fields for case in cases])
    field_cases = np.repeat(np.arange(len(cases)), [len(case.fields) for case in cases])
    counts = np.concatenate([case.digest.counts for case in cases])
    centre, spread = (value.astype(np.float32) for value in standardising(field_figures))
    names, patients = np.unique([case.patient for case in cases], return_inverse=True)
    atlas = Atlas(
        references=np.array([case.id for case in cases]),
        classes=np.array([classes.index(case.label) for case in cases]),
        patients=patients,
        patient_names=names.tolist(),
        points=(np.array([case.digest.case for case in cases]) - centre) / spread,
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


def _fit_as_published(
    atlas: Atlas, classes: list[str], settings: TissueSettings
) -> tuple[QuadraticBayes, list[str]]:
    counts = np.bincount(atlas.classes)
    if counts.min() < 2:
        raise StationError(
            f"the paper's method needs two cases of each class, and {classes[counts.argmin()]} has one"
        )
    if settings.paper_features == "preset":
        columns, source = [COLUMNS[name] for name in PAPER_PRESET], "The paper's own features"
    else:
        from station.workflows.tissue.paper import feature_search as search

        # With a case left out, a class's covariance has rank `count - 2` at most.
        largest = int(np.clip(counts.min() - 2, search.SMALLEST, search.LARGEST))
        rows = search.sample_of(atlas.classes)
        subsets = search.best_subsets(atlas.points[rows], atlas.classes[rows], largest)
        columns = search.smallest_good_subset(subsets).columns
        source = f"The best of all subsets of {search.SMALLEST} to {largest} features"
        if len(rows) < len(atlas.classes):
            source += f", on a sample of {len(rows)} cases"
    given = leave_one_out(atlas.points, atlas.classes, columns)
    notes = [f"{source}: {', '.join(PAPER_FIGURES[column].feature.name for column in columns)}."]
    for code, name in enumerate(classes):
        row = np.bincount(given[atlas.classes == code], minlength=len(classes))
        cells = ", ".join(f"{count} as {other}" for other, count in zip(classes, row, strict=True))
        notes.append(f"Leave-one-out truth table, {name}: {cells} ({row[code] / row.sum():.1%} right).")
    notes.append(
        f"Leave-one-out accuracy, as the paper reports it, is {(given == atlas.classes).mean():.1%}. It "
        "flatters wherever the same cases chose the features or share a patient: trust the nested figure."
    )
    return fit_bayes(atlas.points, atlas.classes, columns), notes


def _strange_distance(atlas: Atlas) -> float:
    fields = atlas.fields().only(np.arange(0, len(atlas.field_ids), 1 + len(atlas.field_ids) // _SAMPLE))
    distances = euclidean(fields.points, atlas.points)
    distances[fields.patients[:, None] == atlas.patients] = np.inf
    # Standardised by a few fields, a new one lies further out than they do, as with Student's t.
    allowance = np.sqrt((len(atlas.field_ids) + 1) / max(len(atlas.field_ids) - 3, 1))
    return float(_STRANGE * allowance * np.percentile(distances.min(1), 95, method="higher"))


def _nuclear_ranges(cases: list[Reference], atlas: Atlas, classes: list[str]) -> dict[str, Ranges]:
    measured = cases[0].fields[0].measurements
    shown = [column for column in range(measured.values.shape[1]) if DEFAULT_FEATURES[column].shown]
    samples = [field.measurements.values for case in cases for field in case.fields]
    values = np.concatenate(samples)
    codes = np.repeat(atlas.classes[atlas.field_cases], [len(sample) for sample in samples])
    rows = graded(values)
    ranges = class_ranges(values[rows][:, shown], codes[rows], classes)
    return {
        DEFAULT_FEATURES[column].key(measured.mpp): each for column, each in zip(shown, ranges, strict=True)
    }
