"""A case's record without what could name it."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from station.record.case_record import CaseRecord, FieldRecord, SigningLine
from station.record.wording import field_remarks
from station.store.cases import Answer, Case
from station.support.text import spelt_as
from station.workflows.assessment import UNIDENTIFIED

ANONYMOUS = "anonymous"
WITHHELD = "withheld"
_NEVER_TYPED = {"state", "status", "decided_by", "workflow", "score_kind", "outside", "picture", "flat_field"}


def anonymised(record: CaseRecord, alias: str = ANONYMOUS) -> CaseRecord:
    """No identifier, name, date or free text is left. A label that is not a known class is free text."""
    assessment = record.assessment
    known = {*record.library_classes, *record.object_classes, UNIDENTIFIED}
    known |= {each.label for each in assessment.neighbours}
    typed = {each.label for each in assessment.objects if each.by_person}
    for field in record.fields:
        typed |= {name for each in field.tally.decisions.values() for name in (each.label, each.was) if name}
    record = replace(
        record,
        case=_case(record, alias, known),
        fields=[_field(each) for each in record.fields],
        signings=[_signing(each, known, index > 0) for index, each in enumerate(record.signings)],
        removed=[],
        before_signing=None,
        delivery=None,  # it has a date, and may quote the receiver
        undo=None,
        redo=None,
    )
    return _reworded(record, _withholder(typed - known)) if typed - known else record


def _label(label: str, known: set[str]) -> str:
    return spelt_as(label, known) or WITHHELD


def _case(record: CaseRecord, alias: str, known: set[str]) -> Case:
    """Only what is named here is kept, so a new member of `Case` cannot leak."""
    case, choices = record.case, {item.name: item.choices for item in record.items}
    kept = "id", "workflow", "state", "simulated", "revision", "assessed", "inputs", "query", "suggestion"
    return Case(
        **{name: getattr(case, name) for name in kept},
        name=alias,
        created=0,
        diagnosis=case.diagnosis and _label(case.diagnosis, known),
        answers=[
            Answer(
                each.name, each.title, each.value if each.value in choices.get(each.name, ()) else WITHHELD
            )
            for each in case.answers
        ],
    )


def _field(field: FieldRecord) -> FieldRecord:
    """Notes and errors may quote a file's name."""
    error = field.error and "it could not be measured"
    tally = replace(field.tally, left_out=error or field.tally.left_out)
    field = replace(field, source="", objective=None, notes=[], captured=0, error=error, tally=tally)
    return replace(field, left_out=error or field.left_out, remarks=field_remarks(field, tally))


def _signing(signing: SigningLine, known: set[str], amends: bool) -> SigningLine:
    diagnosis = _label(signing.diagnosis, known)
    title = f"{'Amended to' if amends else 'Signed as'} {diagnosis}"
    text = title + (f", with {signing.override}" if signing.override else "")
    reason = signing.reason and WITHHELD
    return SigningLine(
        0, WITHHELD, diagnosis, reason, None, signing.override, title=title, byline="", text=text
    )


def _withholder(labels: set[str]) -> Callable[[str], str]:
    """A workflow may put a class that a person made up into any sentence or key, and in the plural.

    Each gets a number, so that their counts stay apart.
    """
    ordered = sorted(labels, key=lambda label: (-len(label), label))
    spellings = (r"[\W_]+".join(map(re.escape, re.split(r"[ _-]", label))) for label in ordered)
    pattern = re.compile(rf"(?<![^\W_])(?:({')|('.join(spellings)}))(?:e?s)?(?![^\W_])", re.IGNORECASE)
    return lambda text: pattern.sub(lambda found: f"{WITHHELD} {found.lastindex}", text)


def _reworded(value: Any, reword: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return reword(value)
    if isinstance(value, msgspec.Struct):
        members = asdict(value).items()
        return replace(
            value, **{name: _reworded(each, reword) for name, each in members if name not in _NEVER_TYPED}
        )
    if isinstance(value, dict):
        return {_reworded(key, reword): _reworded(each, reword) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_reworded(each, reword) for each in value)
    return value
