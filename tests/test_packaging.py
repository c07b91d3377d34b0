import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_pocketsphinx_needs_no_compiler(python, tmp_path):
    """Its releases do not all have a wheel for every Python."""
    lines = [*PROJECT["dependencies"], *(CHECKOUT / "constraints.txt").read_text().splitlines()]
    named = [Requirement(line) for line in lines if line.startswith("pocketsphinx")]
    wanted = [
        f"{each.name}{each.specifier}"
        for each in named
        if not each.marker or each.marker.evaluate({"python_version": python})
    ]
    wheels_only = ["--no-deps", "--only-binary", ":all:", "--python-version", python, "--dest", tmp_path]
    subprocess.run([*PIP, "download", *wheels_only, *wanted], check=True)
    assert len(list(tmp_path.glob("pocketsphinx-*.whl"))) == 1


def test_the_wheel_runs_the_demo_away_from_the_checkout(tmp_path):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as contents:
        names = {Path(name).name for name in contents.namelist()}
    shipped = [
        *CHECKOUT.glob("config/**/*.yaml"),
        *CHECKOUT.glob("systemd/*"),
        *CHECKOUT.glob("station/**/*.onnx"),
    ]
    assert len(shipped) > 8 and {path.name for path in shipped} <= names
    subprocess.run([*PIP, "install", "--no-deps", "--target", site := tmp_path / "site", wheel], check=True)
    environment = os.environ | {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run(sys.executable, "-c", "import station; print(station.__file__)").startswith(str(site))
    assert run(site / "bin" / "station", "--version") == f"station {PROJECT['version']}\n"
    shown = json.loads(run(site / "bin" / "station", "demo", "--headless", "--json"))
    assert (shown["simulated"], shown["suggestion"]["label"]) == (True, "high grade")
    assert not list(site.rglob("*.nbi"))  # compiled kernels stay out of the installation
