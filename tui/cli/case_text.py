"""Cases and suggestions as lines of text."""

from itertools import groupby
from typing import TYPE_CHECKING

from station import NOTICE
from station.support.text import capitalised, local_time, scale_text
from tui.cli.shared import say, say_json, say_table

if TYPE_CHECKING:
    from station.record.case_record import CaseRecord, QuantityLine
    from station.store.journal import Entry
    from station.workflows.assessment import Assessment

EVIDENCE_SHOWN = 4
FEATURES_SHOWN = 12


def suggestion_line(assessment: "Assessment") -> str:
    """With its flags, scores and warnings."""
    from station.record.wording import suggestion_of

    suggestion = suggestion_of(assessment)
    scores = ", ".join(f"{each.label} {each.text}" for each in suggestion.scores)
    verdict = suggestion.text + (f" ({assessment.score_kind}: {scores})" if scores else "")
    return "; ".join([*(f"Flag: {flag.text}" for flag in assessment.flags), verdict, *assessment.warnings])


def say_features(features: dict[str, float]) -> None:
    say_table(((name, f"{value:.4g}") for name, value in list(features.items())[:FEATURES_SHOWN]), "  ")
    if len(features) > FEATURES_SHOWN:
        say(f"  and {len(features) - FEATURES_SHOWN} more with --json")


def say_quantities(lines: "list[QuantityLine]") -> None:
    for group, members in groupby(lines, lambda line: line.group):
        say(f"{group or 'Measurements'} (95% limits in brackets)")
        say_table(
            (
                (
                    capitalised(each.title),
                    each.count if each.of_class else "",
                    each.text,
                    each.limits and f"({each.limits})",
                    each.interval and f"reference {each.interval} {each.outside.upper()}",
                )
                for each in members
            ),
            "  ",
        )


def say_case(record: "CaseRecord") -> None:
    case = record.case
    facts = [case.workflow, case.state, f"revision {case.revision}"]
    facts += [f"patient {case.patient}"] * bool(case.patient) + ["SIMULATED"] * case.simulated
    say(f"Case {case.name} ({', '.join(facts)})")
    say(record.suggestion.text if record.updating else suggestion_line(record.assessment))
    for signing in record.signings:
        say(signing.text)
    if record.delivery:
        say(record.delivery)
    if case.note:
        say(f"Note{', dictated and not yet read' * case.dictated}: {case.note}")
    say_table((each.title, each.value) for each in case.answers)
    say(capitalised(record.count_text))
    say_table(
        (
            (
                f"Field {field.number}",
                field.summary,
                scale_text(field.mpp),
                "; ".join(filter(None, [field.left_out, field.label, field.flag, *field.remarks])),
            )
            for field in record.fields
        ),
        "  ",
    )
    if record.quantities:
        say_quantities(record.quantities)
    else:
        say_features(record.assessment.features)
        say_table(record.assessment.differential.items(), "  ")
    if record.evidence:
        say("What weighed most (each class's 10th to 90th percentile)")
    say_table(
        (
            (
                each.feature,
                each.text,
                f"for {each.favours}",
                "; ".join(map(" ".join, each.range_texts.items())),
            )
            for each in record.evidence[:EVIDENCE_SHOWN]
        ),
        "  ",
    )
    if neighbours := record.similar.neighbours:
        say("Most similar: " + ", ".join(f"{each.label} (reference {each.reference})" for each in neighbours))
    if record.changes:
        say(f"By a person: {'; '.join(record.changes)}")
    say(NOTICE)


def say_history(entries: "list[Entry]", as_json: bool) -> None:
    if as_json:
        say_json({"history": entries})
        return
    say_table(
        (
            local_time(each.at),
            each.user + (f" (login {each.login})" if each.login not in (None, each.user) else ""),
            each.via,
            each.detail or each.action,
        )
        for each in entries
    )
