"""The words for a suggestion, a quantity, a field and a signing, which every client shares."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from station.record.case_record import (
    EvidenceLine,
    ObjectRecord,
    QuantityLine,
    Score,
    SigningLine,
    Suggestion,
)
from station.store.cases import Decision, Signing, Tally
from station.store.fields import StoredField
from station.store.outbox import Delivery
from station.support.text import capitalised, counted, local_time, number, score_text, with_article
from station.workflows.assessment import Assessment, Evidence, Quantity

UPDATING = Suggestion(headline="Updating…")


def suggestion_of(assessment: Assessment, signed: bool = False) -> Suggestion:
    label, kind = assessment.label, assessment.score_kind
    verdict = f"{'Suggested' if signed else 'Suggests'} {label}" if label else assessment.headline
    shown = assessment.scores.items() if assessment.scores_shown else ()
    return Suggestion(
        headline=verdict or "No decision",
        label=label,
        reason=None if verdict else assessment.reason,
        warnings=[capitalised(warning) for warning in assessment.warnings],
        score_title=capitalised(kind) if shown else "",
        scores=[Score(name, score, score_text(score, kind)) for name, score in shown],
    )


def with_unit(value: float | None, unit: str) -> str:
    if value is None or not unit:
        return number(value)
    return _figure(value, unit) + (unit if unit == "%" else f" ×{unit}" if unit[0].isdigit() else f" {unit}")


def quantity_line(key: str, quantity: Quantity) -> QuantityLine:
    value, (least, most) = quantity.value, quantity.normal or (-float("inf"), float("inf"))
    return QuantityLine(
        **msgspec.structs.asdict(quantity),
        key=key,
        text=with_unit(value, quantity.unit),
        limits=_span(quantity.low, quantity.high, quantity.unit),
        interval=_span(*quantity.normal, quantity.unit) if quantity.normal else "",
        outside="" if value is None or least <= value <= most else "low" if value < least else "high",
    )


def evidence_line(evidence: Evidence) -> EvidenceLine:
    return EvidenceLine(
        **msgspec.structs.asdict(evidence),
        text=with_unit(evidence.value, evidence.unit),
        range_texts={name: _span(low, high) for name, (low, _, high) in evidence.ranges.items()},
    )


def signing_line(signing: Signing, earlier: Signing | None) -> SigningLine:
    if earlier and earlier.patient != signing.patient:
        title = "Patient id corrected"
    else:
        title = f"{'Amended to' if earlier else 'Signed as'} {signing.diagnosis}"
    login = f" (login {signing.login})" if signing.login not in (None, signing.user) else ""
    byline = f"by {signing.user}{login}" + (f", {local_time(signing.at)[:-3]}" if signing.at else "")
    remarks = [f": {signing.reason}"] * bool(signing.reason) + [f", with {signing.override}"] * bool(
        signing.override
    )
    text = f"{title} {byline}{''.join(remarks)}"
    return SigningLine(**msgspec.structs.asdict(signing), title=title, byline=byline, text=text)


def field_summary(field: StoredField, tally: Tally | None, noun: tuple[str, str]) -> str:
    if field.error:
        return "failed"
    if field.pending or tally is None:
        return "being measured"
    return "left out" if tally.left_out else counted(tally.counted, *noun)


def field_remarks(field: StoredField, tally: Tally) -> list[str]:
    counts = {"counted before": tally.repeated, "excluded": tally.excluded}
    return [
        *(f"{len(objects):,} {what}" for what, objects in counts.items() if objects),
        *([f"confined to {field.region}"] if field.region else []),
        *tally.notes,
        *field.notes,
        *field.quality.warnings,
    ]


def changes_by_people(fields: Iterable[tuple[StoredField, Tally]], noun: tuple[str, str]) -> list[str]:
    of_objects: Counter[str] = Counter()
    of_fields = []
    for field, tally in fields:
        done = [(id_, "excluded") for id_ in tally.excluded]
        done += [(id_, _decision_text(each)) for id_, each in tally.decisions.items()]
        for mark, answers in tally.marks.items():
            done += [
                (id_, f"{'accepted' if yes else 'rejected'} as {with_article(mark)}")
                for id_, yes in answers.items()
            ]
        of_objects.update(what for id_, what in done if id_ not in tally.echoes)
        of_objects["pointed out"] += len(field.added)
        if tally.left_out == "excluded by a person":
            of_fields.append(f"Field {field.number} excluded")
        elif field.region:
            of_fields.append(f"Field {field.number} confined to a rectangle")
    return [*(f"{counted(count, *noun)} {what}" for what, count in of_objects.items() if count), *of_fields]


def object_decision(record: ObjectRecord) -> str:
    said = ["not " * (not yes) + with_article(mark) for mark, yes in record.marks.items()]
    if record.decided_by == "person":
        said.insert(0, f"changed from {record.changed_from}" if record.changed_from else "accepted")
    return f"{', '.join(said)}, by a person"


def delivery_text(deliveries: list[Delivery]) -> str | None:
    if not deliveries:
        return None
    last = next((each for each in deliveries if each.state in ("rejected", "waiting")), deliveries[-1])
    if last.delivered:
        return f"Delivered to the laboratory system, {local_time(last.delivered)[:-3]}"
    state = {"waiting": "Waiting to go to", "rejected": "Rejected by"}.get(last.state, "Not sent to")
    return f"{state} the laboratory system" + (f": {last.error}" if last.error else "")


def _decision_text(decision: Decision) -> str:
    if decision.label == decision.was:
        return "accepted"
    return f"changed from {decision.was} to {decision.label}" if decision.was else f"called {decision.label}"


def _figure(value: float, unit: str) -> str:
    return number(round(value, 1) if unit == "%" else value)


def _span(low: float | None, high: float | None, unit: str = "") -> str:
    return "" if low is None or high is None else f"{_figure(low, unit)} to {_figure(high, unit)}"
