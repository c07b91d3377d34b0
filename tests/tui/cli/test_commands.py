"""The command line, as a shell runs it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
import typer

from station.library.simulated import draw_table
from tests.running import STATION, draw_field
from tui.cli import app

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    rows = [f"{row.written},{row.label},{row.patient}" for row in draw_table("tissue", folder).rows]
    (folder / "index.csv").write_text("\n".join(["path,label,patient", *rows]))
    return folder / "index.csv"


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_from_a_table_to_a_signed_case(station, index, tmp_path):
    station.run("library", "import", index, "--mpp", "0.5")
    trained = station.json("library", "train")
    assert trained["balanced_accuracy"] > 0.9
    assert sum(trained["confusion"]["low grade"].values()) == 6
    station.start(wait=False)
    name = "=1+1 [red]<b>/../x"
    station.run("case", "new", name, "--patient", "P 7")
    field, _ = draw_field(tmp_path / "naïve 🔬.PNG")
    [captured] = station.json("capture", field, "--mpp", "0.5", "--wait")["fields"]
    shown = station.json("case", "show", name)
    assert (shown["fields"][0]["id"], shown["fields"][0]["state"]) == (captured["id"], "assessed")
    assert (shown["suggestion"]["label"], shown["diagnosis"]) == ("high grade", None)
    assert sum(shown["suggestion"]["scores"].values()) == pytest.approx(1, abs=0.01)
    station.run("case", "sign", name, "High Grade")
    assert "--reason" in station.run("case", "delete", name, "--yes", check=False).stderr
    assert "confirm" in station.run("case", "delete", name, "--reason", "a slip", check=False).stderr
    station.stop()
    text = station.run("case", "show", name).stdout
    assert f"Case {name} " in text and "Signed as high grade" in text and "Median nuclear area" in text
    assert [entry["action"] for entry in station.json("case", "history", name)["history"]] == [
        "new_case",
        "capture",
        "sign",
    ]
    assert station.json("stats")["agreed"] == 1
    station.run("library", "promote", name)
    assert len(station.json("library", "list")["references"]) == 13
    answers = lines(station.run("library", "query", index, "--mpp", "0.5", "--json"))
    assert [answer["label"] for answer in answers] == ["low grade"] * 6 + ["high grade"] * 6
    assert answers[0]["paths"] == ["1.tif"] and len(answers[0]["neighbours"]) == 8
    assert (
        station.json("library", "evaluate", "--method", "paper", "--report", tmp_path / "r.html")["cases"]
        == 13
    )
    assert "<svg" in (tmp_path / "r.html").read_text()


def test_one_bad_file_does_not_stop_a_capture(daemon, tmp_path):
    good, _ = draw_field(tmp_path / "good.png")
    (cut := tmp_path / "cut.png").write_bytes(good.read_bytes()[:4000])
    daemon.run("case", "new", "X-1")
    done = daemon.run("capture", cut, tmp_path / "gone.png", good, "--json", check=False)
    assert done.returncode == 1 and len(json.loads(done.stdout)["fields"]) == 1
    assert [("cut off" in line, "missing" in line) for line in done.stderr.splitlines()] == [
        (True, False),
        (False, True),
    ]
    assert "scale" in daemon.record().assessment.reason  # pixels are never compared with micrometres


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("status", "not running"),
        ("case show B-9", "no case B-9"),
        ("library train", "library is empty"),
        ("library import nowhere.csv", "No such file"),
        ("analyze a.png --mpp -1", "between 0.005 and 100"),
        ("analyze a.png --workflow bone", "tissue or smear"),
        ("analyze a.png --roi 1,2", "X,Y,W,H"),
        ("analyze a/x.png b/x.tif --labels-out out", "2 pictures are named x"),
        ("analyze x.png --labels-out .", "would overwrite"),
        ("run --source sim:1x1", "simulated camera"),
        ("restore nowhere", "holds no backup"),
        ("case sign", "Missing argument"),
    ],
)
def test_a_failure_is_one_line_with_the_cause(station, arguments, cause):
    done = station.run(*arguments.split(), check=False)
    assert done.returncode and not done.stdout
    assert len(done.stderr.splitlines()) == 1 and cause in done.stderr


def test_analyze_writes_labels_goes_past_bad_files_and_resumes(station, tmp_path):
    (folder := tmp_path / "in").mkdir()
    draw_field(folder / "a.png")
    (folder / "b.png").write_bytes(b"\x1b[2J")
    draw_field(folder / "c.png", seed=2)
    command = (
        "analyze",
        folder,
        "--mpp",
        "0.5",
        "--labels-out",
        tmp_path,
        "--out",
        tmp_path / "out.jsonl",
        "--json",
    )
    first, bad, last = lines(done := station.run(*command, check=False))
    assert done.returncode == 1 and "not a picture" in bad["error"]
    labels = cv2.imread(str(tmp_path / "a.png"), cv2.IMREAD_UNCHANGED)
    assert (labels.dtype, labels.max()) == ("uint16", first["count"])
    assert (
        first["mpp"] == 0.5
        and first["features"]["area_um2"] > 10
        and first["ms"].keys() == {"segment", "measure"}
    )
    (tmp_path / "out.jsonl").write_text((tmp_path / "out.jsonl").read_text()[:-50])
    (folder / "b.png").unlink()
    assert [line["features"] for line in lines(station.run(*command))] == [last["features"]]
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[-1])["path"] == last["path"]


def test_the_demo_shows_a_folder_against_its_own_index(index, tmp_path):
    folder = shutil.copytree(index.parent, tmp_path / "pictures")
    shown = json.loads(subprocess.check_output([*STATION, "demo", folder, "--mpp", "0.5", "--json"]))
    assert (shown["simulated"], shown["suggestion"]["label"]) == (False, "low grade")


def test_the_demo_shows_a_smear():
    shown = json.loads(subprocess.check_output([*STATION, "demo", "--workflow", "smear", "--json"]))
    assert shown["simulated"] and shown["suggestion"]["label"] and shown["count"]


def test_help_loads_nothing_heavy():
    script = "import sys, tui.cli; print(*{'numpy', 'zmq', 'cv2', 'textual', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_every_command_is_in_the_manual():
    def names(command, path):
        if not hasattr(command, "commands"):
            return [path]
        return [name for word, each in command.commands.items() for name in names(each, f"{path} {word}")]

    manual = " ".join(page.read_text() for page in DOCS.rglob("*.md"))
    assert [
        name for name in names(typer.main.get_command(app), "station") if not re.search(rf"{name}\b", manual)
    ] == []
