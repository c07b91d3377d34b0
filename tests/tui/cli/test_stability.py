import json

import cv2
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from station.errors import StationError
from station.workflows.smear import simulated_slide
from tui.cli.stability import stability


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("STATION_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("smear.png", simulated_slide.build("FCC", 2).view(0, 0, 640, 480, 0.15)[..., ::-1])
    app = typer.Typer()
    app.command()(stability)
    return lambda *arguments: (
        CliRunner().invoke(app, ["smear.png", *arguments], catch_exceptions=False).stdout
    )


def test_a_clear_nucleus_is_stable_in_its_first_harmonics(run):
    report = json.loads(run("--json", "--out", "stability.png", "--mpp", "0.15"))
    assert (report["outlines"], len(report["coefficient_variances"])) == (25, 64)
    assert report["reliable_harmonics"] >= 4
    assert 0 < np.mean(report["harmonic_variances"][:3]) < np.mean(report["harmonic_variances"][10:])
    outlines = cv2.imread("stability.png", 0)[:, 400:680]
    assert outlines.min() < 80 < 240 < outlines.mean()
    assert f"near {report['roi']} gave a nucleus" in run("--roi", report["roi"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--roi", "900,0,9,9"], "outside"),
        (["--roi", "0,0,9,9"], "no leukocyte"),
        (["--out", "smear.png"], "would be lost"),
        (["--out", "chart.pdf"], "PNG"),
        (["--out", "absent/chart.png"], "cannot be written"),
    ],
)
def test_bad_input_is_named(run, arguments, words):
    with pytest.raises(StationError, match=words):
        run(*arguments)
