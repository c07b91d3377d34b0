"""What any released version stored must open whole."""

import csv
import statistics
import tarfile
from pathlib import Path

import pytest

from station.store.migrations import MIGRATIONS
from station.upkeep.doctor import Doctor
from tests.running import Station, until

SUGGESTED = {1: "high grade", 2: None}  # when the case of each home was signed


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_released_home_opens_whole(version, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz")) as archive:
        archive.extractall(tmp_path / "home", filter="data")
    with Station(tmp_path / "home") as station:
        assert "failed" not in {
            finding.state for finding in Doctor(station.home).examine() if finding.check != "permissions"
        }
        signed = station.json("case", "show", "SIM-1")
        assert (signed["suggestion"]["label"], signed["diagnosis"], signed["note"]) == (
            SUGGESTED[version],
            "high grade",
            "drawn",
        )
        assert signed["fields"][0]["excluded"] == [20]
        assert [each["diagnosis"] for each in signed["signings"]] == ["low grade", "high grade"]
        assert station.store.calibrations.of("simulated microscope", "20").mpp == 0.5
        station.run("case", "export", "SIM-1", "--format", "html", "--out", tmp_path / "report.html")
        station.run("case", "export", "SIM-1", "--format", "csv", "--out", tmp_path / "nuclei.csv")
        with (tmp_path / "nuclei.csv").open(encoding="utf-8-sig") as table:
            nuclei = [row for row in csv.DictReader(table) if row["status"] == "counted"]
        graded = [float(row["area_um2"]) for row in nuclei if row["tumour_like"] == "1"]
        assert statistics.mean(graded) == pytest.approx(signed["features"]["area_um2"], rel=1e-4)
        station.start()
        until(lambda: not station.store.models.training_due("tissue"))
        assert station.store.models.active("tissue", "default").cases == 12
        still_open = station.record("SIM-2")
        assert still_open.assessment.scores
        assert still_open.fields[0].region.width == 300 and still_open.assessment.count > 20
        assert station.json("case", "show", "SIM-1") == signed
