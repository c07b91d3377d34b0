import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def test_the_wheel_runs_the_demo_away_from_the_checkout(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as contents:
        names = {Path(name).name for name in contents.namelist()}
    shipped = [
        *CHECKOUT.glob("config/**/*.yaml"),
        *CHECKOUT.glob("systemd/*"),
        *CHECKOUT.glob("station/*/*.onnx"),
    ]
    assert len(shipped) > 8 and {path.name for path in shipped} <= names
    subprocess.run([*pip, "install", "--no-deps", "--target", site := tmp_path / "site", wheel], check=True)
    environment = os.environ | {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run(sys.executable, "-c", "import station; print(station.__file__)").startswith(str(site))
    shown = json.loads(run(site / "bin" / "station", "demo", "--headless", "--json"))
    assert (shown["simulated"], shown["suggestion"]["label"]) == (True, "high grade")
    assert not list(site.rglob("*.nbi"))  # compiled kernels stay out of the installation
