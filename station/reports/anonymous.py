"""A case without what could name it."""

from collections import Counter
from collections.abc import Collection

from msgspec.structs import replace

from station.casework.view import CaseView
from station.store.cases import Signing
from station.workflows.assessment import UNIDENTIFIED, Assessment

ANONYMOUS = "anonymous"
WITHHELD = "withheld"


def anonymised(view: CaseView, classes: Collection[str]) -> CaseView:
    """No identifier, name, date or free text is left. A label that is not one of `classes` is free text."""
    known = {*classes, *(each.label for each in view.assessment.neighbours), UNIDENTIFIED}
    case, verdict = view.case, view.verdict
    diagnosis = case.diagnosis and _label(case.diagnosis, known)
    case = replace(case, name=ANONYMOUS, patient=None, note=None, draft=None, created=0, diagnosis=diagnosis)
    fields = [replace(field, source="", objective=None, notes=[], captured=0) for field in view.fields]
    signings = [
        Signing(0, WITHHELD, _label(each.diagnosis, known), each.reason and WITHHELD)
        for each in view.signings
    ]
    if verdict:
        verdict = replace(verdict, assessment=_without_free_labels(verdict.assessment, known))
    return CaseView(case, fields, verdict, signings, view.updating)


def _label(label: str, known: Collection[str]) -> str:
    return label if label in known else WITHHELD


def _without_free_labels(assessment: Assessment, known: Collection[str]) -> Assessment:
    """A person may give a cell any class, and it then appears in the scores and the differential too."""
    free = {each.label for each in assessment.objects if each.by_person and each.label not in known}

    def label(name: str) -> str:
        return WITHHELD if name in free else name

    def merged(amounts: dict) -> dict:
        totals: Counter[str] = Counter()
        for name, amount in amounts.items():
            totals[label(name)] += amount
        return dict(totals)

    return replace(
        assessment,
        label=assessment.label and label(assessment.label),
        scores=merged(assessment.scores),
        differential=merged(assessment.differential),
        objects=[
            replace(each, label=label(each.label), scores=merged(each.scores)) for each in assessment.objects
        ],
    )
