"""A library's validation as lines of text."""

from station.support.text import counted
from station.workflows.learning.validation_result import HEADLINES, Validation
from tui.cli.shared import say, say_table

BAR = 30  # characters for answers that are all wrong


def say_validation(found: Validation) -> None:
    patients = counted(found.patients, "patient")
    say(f"{counted(found.cases, 'case')} of {patients}, in {found.folds} folds by patient")
    columns = list(next(iter(found.confusion.values())))
    say_table(
        [("true \\ suggested", *columns), *((name, *row.values()) for name, row in found.confusion.items())],
        "  ",
    )
    say("By forced choice, with 95% intervals by patient")
    rows = [(title, getattr(found, name), found.intervals[name]) for name, title in HEADLINES.items()]
    for label, figures in found.by_class.items():
        rows += [
            (f"{label}: {name}", getattr(figures, name), figures.intervals[name])
            for name in ("sensitivity", "specificity")
        ]
    say_table(
        ((title, f"{value:.2f}", f"{span.low:.2f} to {span.high:.2f}") for title, value, span in rows), "  "
    )
    _say_errors(found)
    for line in found.notes:
        say(line)
    for warning in found.warnings:
        say(f"Warning: {warning}")


def _say_errors(found: Validation) -> None:
    if curve := found.errors_by_share:
        say("Errors against the share of cases answered, surest first")
        nearest = (min(curve, key=lambda point: abs(point[0] - fifths / 5)) for fifths in range(1, 6))
        rows = [
            (f"{share:.0%} answered", f"{wrong:.0%} wrong", "█" * round(BAR * wrong))
            for share, wrong in dict.fromkeys(nearest)
        ]
        say_table(rows, "  ")
    if found.accuracy_when_decided is not None:
        answered = found.cases - found.no_decision
        wrong = round(answered * (1 - found.accuracy_when_decided))
        say(f"The station answers {answered} of {counted(found.cases, 'case')}, and is wrong in {wrong}.")
    if fields := found.single_fields:
        say(
            f"It labels {fields.answered} of {counted(fields.asked, 'single field')}, "
            f"and differs from the case's class in {fields.wrong}."
        )
