"""From a case's figures to a suggestion, or to the reason for none."""

from dataclasses import dataclass

import msgspec
import numpy as np

from station.support.text import counted
from station.workflows.assessment import Assessment, Exhibit, FieldResult, Flag, Gallery, Layer, Quantity
from station.workflows.learning.threshold import MOST_WRONG, NEVER, tempered
from station.workflows.protocol import Field, Specimen
from station.workflows.tissue.evidence import evidence, similar_cases
from station.workflows.tissue.features import COLUMNS, EPITHELIAL
from station.workflows.tissue.figures import METHODS
from station.workflows.tissue.layers import highest_field
from station.workflows.tissue.model import TissueModel
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.severity import is_non_neoplastic
from station.workflows.tissue.summary import Summary, types_of
from station.workflows.tissue.worst_part import DECISIVE_SHARE, LOOKS_SO, WorstPart, worst_part

_STEADYING_NUCLEI = 10
UNLIKE = "This case is unlike any reference case: check the tissue, the stain and the scale"
PRESUMES = "A grade presumes that this is the kind of tumour that the library holds."


@dataclass
class Grading:
    """Fills in `assessment`. `fields`, `results` and `summary` have the same fields in the same order."""

    assessment: Assessment
    specimen: Specimen
    fields: list[Field]
    results: list[FieldResult]
    summary: Summary
    settings: TissueSettings

    def run(self, model: TissueModel, objection: str | None) -> None:
        """With an `objection` there are scores and similar cases, and nothing else."""
        assessment, summary = self.assessment, self.summary
        own = model.atlas.patient_code(self.specimen.patient)
        if own is not None:
            others = model.examples()
            others = others.only(others.patients != own)
            if missing := set(range(len(model.classes))).difference(np.unique(others.classes).tolist()):
                assessment.reason = f"The library has no other patient with {model.classes[min(missing)]}"
                return
            model = msgspec.structs.replace(model, classifier=model.classifier.refitted(others))

        points = model.standardised(summary.figures)
        pooled = model.standardised(summary.of_case(summary.gradable | ~summary.gradable.any()))
        # The figures of a field with few nuclei are largely chance, so they are drawn towards the case's.
        points = pooled + (points - pooled) * (summary.counts / (summary.counts + _STEADYING_NUCLEI))[:, None]
        by_field = model.probabilities(points)
        strange = summary.gradable & (model.familiarity.strangeness(points, own) > 1)
        familiar = summary.gradable & ~strange
        graded = _without_normal(familiar, by_field, model)
        objection = objection or self._lack_of_grounds(familiar, graded, strange)
        point = pooled if objection else model.standardised(summary.of_case(graded))
        (of_case,) = model.probabilities(point[None])
        assessment.scores, assessment.scores_shown = _named(of_case, model), not objection
        if objection:
            assessment.reason = objection
        else:
            self._label_fields(by_field, familiar, strange, model)
            assessment.reason = _doubt(of_case, model.threshold_for(int(graded.sum())), model.classes)
            if model.ordered:
                worst = worst_part(
                    model.classes,
                    int(of_case.argmax()),
                    by_field,
                    summary.extents,
                    graded,
                    strange,
                    model.field_threshold,
                )
                self._heed(worst, model.classes[of_case.argmax()])
            if assessment.reason is None:
                assessment.label = model.classes[of_case.argmax()]
                assessment.warnings.append(PRESUMES)
        if self.specimen.detail:
            assessment.ranges, assessment.neighbours = model.ranges, similar_cases(model, point, own)
            if not objection:
                self._explain(model, point, of_case, graded, own)
            if model.ordered and not objection:
                self._map(model, by_field, familiar)

    def _lack_of_grounds(self, familiar: np.ndarray, graded: np.ndarray, strange: np.ndarray) -> str | None:
        counts, total = self.summary.counts, int(self.summary.totals.sum())
        if reason := too_few(int(counts.sum()), total, self.settings):
            return reason
        if counts @ strange > counts @ familiar:
            return UNLIKE
        if counts @ graded < self.settings.minimum_nuclei:
            return UNLIKE if strange.any() else f"Too little epithelium: {counts.sum()} of {total} nuclei"
        return None

    def _label_fields(
        self, scores: np.ndarray, familiar: np.ndarray, strange: np.ndarray, model: TissueModel
    ) -> None:
        for row, result in enumerate(self.results):
            if not familiar[row]:
                result.flag = "Not graded: " + (
                    "unlike the library" if strange[row] else "too little epithelium"
                )
                continue
            result.scores = _named(scores[row], model)
            enough = self.summary.counts[row] >= self.settings.minimum_nuclei
            if enough and scores[row].max() >= model.field_threshold:
                result.label = model.classes[scores[row].argmax()]
        if left_out := len(familiar) - int(familiar.sum()):
            self.assessment.warnings.append(
                f"{left_out} of {len(familiar)} fields not graded: little epithelium, or unfamiliar."
            )

    def _heed(self, worst: WorstPart, otherwise: str) -> None:
        assessment, rows = self.assessment, np.flatnonzero(worst.fields).tolist()
        assessment.quantities["severe_share"] = Quantity(
            title=f"looks {worst.name}",
            value=100 * worst.share,
            unit="%",
            group="Grade",
            meaning=f"Of the tumour in view, field by field. From {DECISIVE_SHARE:.0%}, it decides",
        )
        if not worst.beyond_case:
            return
        if rows:
            text = f"{worst.percent} of the tumour looks {worst.name}"
            assessment.flags.append(
                Flag("severe part", f"{text[0].upper()}{text[1:]}, in {counted(len(rows), 'field')}")
            )
            exhibits = [self._largest_nucleus(row) for row in rows if self.specimen.detail]
            assessment.galleries.insert(0, Gallery(f"Fields that look {worst.name}", exhibits))
            for row in rows:
                self.results[row].flag = f"Looks {worst.name} in a case that is otherwise {otherwise}"
        if worst.share >= DECISIVE_SHARE:
            assessment.headline, assessment.scores_shown = f"Mixed: {otherwise} and {worst.name}", False
            assessment.reason = (
                f"Mixed: {worst.percent} of the tumour looks {worst.name}, and the worst part decides"
            )
        elif worst.doubtful_share >= DECISIVE_SHARE:
            assessment.scores_shown = False
            assessment.reason = "Part of the tumour is unlike any reference case, and may be more severe"

    def _map(self, model: TissueModel, scores: np.ndarray, familiar: np.ndarray) -> None:
        worst = model.classes[-1]
        values = {result.field: result.scores[worst] for result in self.results if result.scores}
        self.assessment.layers.append(Layer(f"probability of {worst}", "", values, (0, 1)))
        well_filled = self.summary.counts >= self.settings.minimum_nuclei
        if (row := highest_field(scores @ np.arange(len(model.classes)), familiar, well_filled)) is not None:
            self.assessment.worst_field = self.fields[row].id

    def _epithelial(self, row: int) -> np.ndarray:
        return types_of(self.fields[row], METHODS[self.settings.method]) == EPITHELIAL

    def _largest_nucleus(self, row: int) -> Exhibit:
        measured = self.fields[row].measurements
        largest = (measured.values[:, COLUMNS["area"]] * self._epithelial(row)).argmax()
        return Exhibit(self.fields[row].id, int(measured.ids[largest]), "its largest nucleus")

    def _explain(
        self, model: TissueModel, point: np.ndarray, scores: np.ndarray, graded: np.ndarray, own: int | None
    ) -> None:
        figures = METHODS[self.settings.method].figures
        self.assessment.evidence = evidence(model, point, scores, figures, own)
        for row in np.flatnonzero(graded).tolist():
            self.results[row].grounds = self.fields[row].measurements.ids[self._epithelial(row)].tolist()
        if self.settings.method == "paper":
            self.assessment.warnings.append(
                "The paper's method gives Bayes posteriors, which are not calibrated."
            )


def too_few(epithelial: int, count: int, settings: TissueSettings) -> str | None:
    if epithelial >= settings.minimum_nuclei:
        return None
    others = f", besides {count - epithelial} that are not epithelial" if count > epithelial else ""
    return f"Too few nuclei: {epithelial} of the {settings.minimum_nuclei} needed{others}"


def _without_normal(fields: np.ndarray, scores: np.ndarray, model: TissueModel) -> np.ndarray:
    """Where some fields show a tumour, those of the library's non-neoplastic class do not dilute it."""
    normal = scores @ np.array([is_non_neoplastic(name) for name in model.classes])
    return fields & (normal < 0.5) if (fields & (normal <= 1 - LOOKS_SO)).any() else fields


def _named(scores: np.ndarray, model: TissueModel) -> dict[str, float]:
    return dict(zip(model.classes, tempered(scores[None], model.patients)[0].tolist(), strict=True))


def _doubt(scores: np.ndarray, threshold: float, classes: list[str]) -> str | None:
    if threshold >= NEVER:
        return f"On patients left out, over {MOST_WRONG:.0%} of even the model's surest answers were wrong"
    if scores.max() >= threshold:
        return None
    first, second = sorted(np.argsort(-scores, kind="stable")[:2])
    return f"The evidence is split between {classes[first]} and {classes[second]}"
