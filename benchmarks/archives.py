"""The gain from a second core."""

import tempfile
from pathlib import Path

from benchmarks.common import seconds
from tests.running import Station
from training.public_data import DATA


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
        return every_core(Path(name))
