"""A large library, and the gain from a second core."""

import tempfile
from pathlib import Path

from benchmarks.breadth import copy_rows
from benchmarks.common import seconds
from tests.running import Station
from training.public_data import DATA


def large_library(folder):
    """The colon cases, then about 1,000 and 10,000 made of copies under other patients' names."""
    with Station(folder / "library") as station:
        table, db = DATA / "grading/colon-ebhi/index.csv", station.store.db
        figures = {"import 538 pictures s": seconds(station.run, "library", "import", table)}
        figures["import again s"] = seconds(station.run, "library", "import", table)
        figures["export s"] = seconds(station.run, "library", "export", folder / "library.zip")
        first = "id IN (SELECT min(id) FROM reference_fields WHERE id <= 538 GROUP BY reference_id)"
        for start, times in ((0, 0), (0, 8), (8, 78)):
            step = f"((n + {start}) * 1000)"
            with db.transaction():
                if times:
                    copy_rows(
                        db,
                        "reference_cases",
                        "id < 1000",
                        times,
                        id=f"id + {step}",
                        key=f"key || {step}",
                        patient=f"patient || '/' || {step}",
                    )
                    copy_rows(
                        db,
                        "reference_fields",
                        first,
                        times,
                        id=f"id + {step}",
                        reference_id=f"reference_id + {step}",
                    )
                    copy_rows(
                        db,
                        "reference_measurements",
                        f"field_id IN (SELECT id FROM reference_fields WHERE {first})",
                        times,
                        field_id=f"field_id + {step}",
                    )
            cases = sum(station.store.references.classes("tissue").values())
            figures[f"{cases} cases"] = {
                "train, with validation s": seconds(station.run, "library", "train"),
                "list s": seconds(station.run, "library", "list"),
            }
        return figures


def every_core(folder):
    with Station(folder / "archive") as station:
        archive = [DATA / "grading/bladder/images"] * 5
        one, two = (
            seconds(station.run, "analyze", *archive, "--mpp", "0.5", "--jobs", jobs) for jobs in (1, 2)
        )
    figures = {"analyze 690 fields, one core and two s": (one, two), "analyze speed-up": round(one / two, 2)}
    times = []
    for jobs in (1, 2):
        with Station(folder / f"import {jobs}") as station:
            table = DATA / "blood/lyon/index.csv"
            times.append(
                seconds(station.run, "library", "import", table, "--workflow", "smear", "--jobs", jobs)
            )
    return figures | {
        "import 3,001 cells, one core and two s": times,
        "import speed-up": round(times[0] / times[1], 2),
    }


def run():
    with tempfile.TemporaryDirectory() as name:
        return large_library(Path(name)) | every_core(Path(name))
