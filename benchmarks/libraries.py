"""The library commands in both workflows and by both methods, on a hundred to ten thousand cases."""

import csv
import tempfile
from pathlib import Path

from benchmarks.common import seconds
from benchmarks.copies import copy_library
from benchmarks.processes import cost, settings_for
from station.workflows.registry import DECLARATIONS
from tests.running import Station
from tests.tui.dashboard.terminal import Terminal
from training.public_data import DATA, rows

SETS = {"tissue": "grading/colon-ebhi", "smear": "blood/pbc"}


def table_of(path, name, count):
    """Rows from all through the set, each a case of its own."""
    every = rows(name)
    chosen = (every[index * len(every) // count] for index in range(count))
    with path.open("w") as file:
        csv.writer(file).writerows(
            [("path", "label"), *((DATA / name / row["path"], row["label"]) for row in chosen)]
        )
    return path


def figures_of(folder, workflow, method):
    """Seconds and peak megabytes."""
    small, usual, large = (
        table_of(folder / f"{count}.csv", SETS[workflow], count) for count in (10, 100, 500)
    )
    with Station(folder / "imported", settings_for(workflow, method)) as station:
        figures = {
            "import 500 pictures": cost(station, "library", "import", large),
            "import them again": cost(station, "library", "import", large),
        }
    with Station(folder / "copied", settings_for(workflow, method)) as station:
        figures["import 100 pictures"] = cost(station, "library", "import", usual)
        for cases in (100, 1000, 10_000):
            if cases > 100:
                copy_library(station.store.db, 9)
            assert sum(station.store.references.classes(workflow).values()) == cases
            commands = [
                ("train",),
                ("evaluate",),
                ("query", small),
                ("list",),
                ("export", folder / "all.zip"),
            ]
            figures[f"{cases:,} cases"] = {each[0]: cost(station, "library", *each) for each in commands}
        with Terminal(station) as terminal:
            terminal.read(60, "No case")
            terminal.type("4")
            figures["10,000 cases"]["Library page"] = seconds(terminal.read, 60, "forced choice")
    return figures


def run():
    figures = {}
    for workflow, method in (
        (name, method) for name, each in DECLARATIONS.items() for method in each.methods
    ):
        with tempfile.TemporaryDirectory() as folder:
            figures[f"{workflow}, {method}"] = figures_of(Path(folder), workflow, method)
    return figures
