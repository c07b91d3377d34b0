"""A library's validation as lines of text."""

from station.support.text import counted
from station.workflows.learning.validation_result import HEADLINES, Validation
from tui.cli.shared import say, say_table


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
    for line in found.notes:
        say(line)
    for warning in found.warnings:
        say(f"Warning: {warning}")
