"""Cases and suggestions as lines of text."""

from typing import TYPE_CHECKING

from station import NOTICE
from station.support.text import counted, local_time, scale_text, score_text
from station.workflows.assessment import Assessment
from tui.cli.shared import say, say_json, say_table

if TYPE_CHECKING:
    from station.casework.view import CaseView
    from station.store.fields import StoredField
    from station.store.journal import Entry

EVIDENCE_SHOWN = 4
FEATURES_SHOWN = 12


def suggestion_line(assessment: Assessment) -> str:
    scores = ", ".join(
        f"{name} {score_text(score, assessment.score_kind)}" for name, score in assessment.scores.items()
    )
    verdict = f"Suggests {assessment.label}" if assessment.label else f"No decision: {assessment.reason}"
    line = f"{verdict} ({assessment.score_kind}: {scores})" if scores else verdict
    return line + "".join(f"; {warning}" for warning in assessment.warnings)


def say_features(features: dict[str, float]) -> None:
    say_table(((name, f"{value:.4g}") for name, value in list(features.items())[:FEATURES_SHOWN]), "  ")
    if len(features) > FEATURES_SHOWN:
        say(f"  and {len(features) - FEATURES_SHOWN} more with --json")


def say_case(view: "CaseView", noun: tuple[str, str]) -> None:
    case, assessment = view.case, view.assessment
    facts = [
        case.workflow,
        case.state,
        case.patient and f"patient {case.patient}",
        case.simulated and "SIMULATED",
    ]
    say(f"Case {case.name} ({', '.join(fact for fact in facts if isinstance(fact, str))})")
    if case.note:
        say(f"Note: {case.note}")
    say_table((_field_row(view, field, noun) for field in view.fields), "  ")
    say(f"{counted(assessment.count, *noun)} counted in {counted(len(view.fields), 'field')}")
    say_features(assessment.features)
    if assessment.differential:
        say("Differential count")
        say_table(assessment.differential.items(), "  ")
    if assessment.evidence:
        say("What weighed most (each class's 10th to 90th percentile)")
    say_table(
        (
            (
                each.feature,
                f"{each.value:.3g} {each.unit}",
                f"for {each.favours}",
                "; ".join(f"{name} {low:.3g} to {high:.3g}" for name, (low, _, high) in each.ranges.items()),
            )
            for each in assessment.evidence[:EVIDENCE_SHOWN]
        ),
        "  ",
    )
    if assessment.neighbours:
        say(
            "Most similar: "
            + ", ".join(f"{each.label} (reference {each.reference})" for each in assessment.neighbours)
        )
    say(suggestion_line(assessment))
    for signing in view.signings:
        verb, reason = ("Amended to", f": {signing.reason}") if signing.reason else ("Signed as", "")
        say(f"{verb} {signing.diagnosis} by {signing.user}, {local_time(signing.at)}{reason}")
    say(NOTICE)


def _field_row(view: "CaseView", field: "StoredField", noun: tuple[str, str]) -> tuple[str, ...]:
    tally = view.tally(field)
    result = next((each for each in view.assessment.fields if each.field == field.id), None)
    remarks = [
        tally.left_out and f"left out: {tally.left_out}",
        result and result.label,
        result and result.flag,
        tally.repeated and f"{len(tally.repeated)} counted before",
        tally.excluded and f"{len(tally.excluded)} excluded",
        *field.notes,
        *field.quality.warnings,
    ]
    return (
        f"Field {field.number}",
        field.state if field.count is None else counted(field.count, *noun),
        scale_text(field.mpp),
        "; ".join(remark for remark in remarks if isinstance(remark, str)),
    )


def say_history(entries: "list[Entry]", as_json: bool) -> None:
    if as_json:
        say_json({"history": entries})
    else:
        say_table((local_time(each.at), each.user, each.via, each.detail) for each in entries)
