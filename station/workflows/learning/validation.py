"""How well a workflow does on patients it has not seen.

Only `fit` and `assess` are called, and `fit` never gets the patients it is tested on. So whatever a
workflow selects or tunes, the figures are nested.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from station.errors import StationError
from station.workflows.assessment import Assessment
from station.workflows.learning import metrics
from station.workflows.learning.chance import above_chance, lacking, shortfall
from station.workflows.learning.discriminant import Examples, fit_discriminant, standardising
from station.workflows.learning.folds import patient_folds
from station.workflows.learning.validation_result import (
    MOST_CLASSES,
    NO_DECISION,
    NO_PATIENT,
    Answers,
    ClassFigures,
    HeldOut,
    Interval,
    Validation,
)
from station.workflows.protocol import Model, Reference, Specimen, Workflow

_COLOUR_RIDGES = (0.001, 0.01)  # small: a hue is a slight difference between channels that rise together
_GATED = "The model has not been shown to do better than chance"
FEW_PATIENTS = 10  # of a class


def validate(
    workflow: Workflow,
    references: Sequence[Reference],
    progress: Callable[[int, int], None] | None = None,
    model: Model | None = None,
) -> Validation:
    """`progress` hears the folds done and their number. `model` lends its notes and its order of classes."""
    labels = {reference.label for reference in references}
    classes = [name for name in (model.classes if model else ()) if name in labels]
    classes += sorted(labels.difference(classes))
    names, patients = np.unique([reference.patient for reference in references], return_inverse=True)
    if not 2 <= len(classes) <= MOST_CLASSES or len(names) < 2:
        raise StationError(
            f"validation needs 2 to {MOST_CLASSES} classes and at least 2 patients, "
            f"and the library has {len(classes)} and {len(names)}"
        )
    truth = np.array([classes.index(reference.label) for reference in references])
    folds = patient_folds(truth, patients)
    assessments, failures = _assess_held_out(workflow, references, folds, progress)
    by_colour = _guess_by_colour(references, truth, patients, folds)
    validation = _figures(references, assessments, classes, truth, patients, by_colour, int(folds.max()) + 1)
    validation.warnings = _warnings(validation, references, failures)
    validation.notes = list(model.notes) if model else []
    return validation


def _assess_held_out(
    workflow: Workflow,
    references: Sequence[Reference],
    folds: np.ndarray,
    progress: Callable[[int, int], None] | None,
) -> tuple[list[Assessment], list[str]]:
    """An assessment of each reference, and why any fold had no model."""
    assessments = [Assessment()] * len(references)
    failures = []
    count = int(folds.max()) + 1
    for fold in range(count):
        rows = np.flatnonzero(folds == fold).tolist()
        try:
            model = workflow.fit([references[row] for row in np.flatnonzero(folds != fold).tolist()])
        except StationError as error:
            failures.append(str(error))
            for row in rows:
                assessments[row] = Assessment(reason=f"Without this case's fold, {error}")
        else:
            for row in rows:
                case = references[row]
                specimen = Specimen(case.fields, case.patient, detail=False, digest=case.digest)
                assessments[row] = workflow.assess(specimen, model)
        if progress:
            progress(fold + 1, count)
    return assessments, failures


def _guess_by_colour(
    references: Sequence[Reference], truth: np.ndarray, patients: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """The class of each reference, from its pictures' overall colour alone."""
    pictures = [[field.measurements.colour for field in reference.fields] for reference in references]
    width = max((len(colour) for colours in pictures for colour in colours), default=1)
    points = np.array([np.mean(colours, 0) if colours else np.zeros(width) for colours in pictures])
    guesses = np.empty_like(truth)
    for fold in range(folds.max() + 1):
        rest = folds != fold
        present, codes = np.unique(truth[rest], return_inverse=True)
        guesses[~rest] = present[0]
        if len(present) > 1:
            centre, spread = standardising(points[rest])
            cases = Examples((points[rest] - centre) / spread, codes, patients[rest], np.ones(len(codes)))
            discriminant = fit_discriminant(cases, cases, [np.ones(width)], _COLOUR_RIDGES)
            guesses[~rest] = present[discriminant.log_scores((points[~rest] - centre) / spread).argmax(1)]
    return guesses


def _figures(
    references: Sequence[Reference],
    assessments: list[Assessment],
    classes: list[str],
    truth: np.ndarray,
    patients: np.ndarray,
    by_colour: np.ndarray,
    folds: int,
) -> Validation:
    count, columns = len(classes), [*classes, NO_DECISION]
    scores = np.array([[each.scores.get(name, 0.0) for name in classes] for each in assessments])
    scored = scores.any(1)
    forced = np.where(scored, scores.argmax(1), count)
    score_kind = assessments[scored.argmax()].score_kind

    # Row 0 of every figure is the library as it is; the other rows are resamples.
    weights = metrics.patient_resamples(patients)
    tables = metrics.confusions(truth, forced, count, weights)
    by_class = {
        "sensitivity": metrics.sensitivities(tables),
        "specificity": metrics.specificities(tables),
        "auc": np.stack(
            [metrics.areas_under_roc(truth == k, scores[:, k], weights) for k in range(count)], 1
        ),
    }
    overall = {
        "balanced_accuracy": by_class["sensitivity"].mean(1),
        "accuracy": metrics.accuracies(tables),
        "auc": by_class["auc"].mean(1),
        "kappa": metrics.kappas(tables),
        "colour_alone": metrics.sensitivities(metrics.confusions(truth, by_colour, count, weights)).mean(1),
    }
    intervals = {name: _interval(values, patients) for name, values in overall.items()}

    def judged(figure: str, k: int) -> np.ndarray:
        return truth != k if figure == "specificity" else truth == k

    class_figures = {
        name: ClassFigures(
            cases=int((truth == k).sum()),
            patients=len(np.unique(patients[truth == k])),
            intervals={
                figure: _interval(values[:, k], patients[judged(figure, k)])
                for figure, values in by_class.items()
            },
            **{figure: float(values[0, k]) for figure, values in by_class.items()},
        )
        for k, name in enumerate(classes)
    }

    def table(found: np.ndarray) -> dict[str, dict[str, int]]:
        cells = metrics.confusions(truth, found, count, weights[:1])[0].astype(int).tolist()
        return {name: dict(zip(columns, row, strict=True)) for name, row in zip(classes, cells, strict=True)}

    score = float(overall["balanced_accuracy"][0])
    beats_chance = not lacking(class_figures) and above_chance(
        score, intervals["balanced_accuracy"], 1 / count
    )
    if not beats_chance:  # the station would then suggest nothing
        assessments = [Assessment(scores=each.scores, reason=each.reason or _GATED) for each in assessments]
    decided = np.array(
        [classes.index(each.label) if each.label in classes else count for each in assessments]
    )
    calibrated = score_kind == "probability" and scored.any()
    return Validation(
        classes=classes,
        cases=len(references),
        patients=int(patients.max()) + 1,
        folds=folds,
        balanced_accuracy=score,
        accuracy=float(overall["accuracy"][0]),
        auc=float(overall["auc"][0]),
        kappa=float(overall["kappa"][0]),
        colour_alone=float(overall["colour_alone"][0]),
        intervals=intervals,
        chance=1 / count,
        beats_chance=beats_chance,
        by_class=class_figures,
        confusion=table(decided),
        forced_confusion=table(forced),
        no_decision=int((decided == count).sum()),
        accuracy_when_decided=float((decided == truth)[decided < count].mean())
        if (decided < count).any()
        else None,
        score_kind=score_kind,
        calibration_error=metrics.calibration_error(truth[scored], scores[scored]) if calibrated else None,
        errors_by_share=metrics.errors_by_share(truth[scored], scores[scored], len(truth)),
        single_fields=_single_fields(references, assessments),
        held_out=[
            HeldOut(
                case.id, case.label, each.label, classes[k] if k < count else None, each.scores, each.reason
            )
            for case, each, k in zip(references, assessments, forced, strict=True)
        ],
    )


def _single_fields(references: Sequence[Reference], assessments: list[Assessment]) -> Answers | None:
    pairs = zip(references, assessments, strict=True)
    answers = [field.label == case.label for case, each in pairs for field in each.fields if field.label]
    asked = sum(len(case.fields) for case in references)
    return Answers(asked, len(answers), answers.count(False)) if answers else None


def _interval(values: np.ndarray, patients: np.ndarray) -> Interval:
    """A resample that misses a class has no figure, and is passed over.

    Resampling a perfect score shows no doubt at all, so no interval is allowed to be surer than the
    exact one for a perfect score on those patients.
    """
    low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
    surest = 0.025 ** (1 / len(np.unique(patients)))
    return Interval(min(low, surest), max(high, 1 - surest))


def _warnings(validation: Validation, references: Sequence[Reference], failures: list[str]) -> list[str]:
    warnings = []
    if unnamed := sum(reference.patient.startswith(NO_PATIENT) for reference in references):
        warnings.append(
            f"{unnamed} of {validation.cases} cases have no patient id. If any of them share a patient, "
            "these figures are too high."
        )
    if few := [
        f"{name} has {c.patients}" for name, c in validation.by_class.items() if c.patients < FEW_PATIENTS
    ]:
        warnings.append(
            f"Too few patients for these figures or their intervals to be trusted: {', '.join(few)}, "
            f"and each class needs at least {FEW_PATIENTS}."
        )
    for cause, folds in Counter(failures).items():
        warnings.append(
            f"{folds} of {validation.folds} folds had no model, and their cases count as wrong: {cause}."
        )
    if not validation.beats_chance:
        warnings.append(f"{shortfall(validation)}. Until then it suggests nothing.")
    if above_chance(validation.colour_alone, validation.intervals["colour_alone"], validation.chance):
        as_good = validation.colour_alone >= validation.intervals["balanced_accuracy"].low
        warnings.append(
            f"Colour alone reaches a balanced accuracy of {validation.colour_alone:.2f}: stain or lighting "
            + ("may be giving the label away." if as_good else "gives part of the label away.")
        )
    return warnings
