"""A new workflow needs no change outside its own folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]


def test_a_folder_dropped_among_the_workflows_goes_through_every_client(tmp_path):
    copy = tmp_path / "source"
    for package in ("station", "services", "tui"):
        shutil.copytree(CHECKOUT / package, copy / package)
    shutil.copytree(HERE / "spores", copy / "station" / "workflows" / "spores")
    # The registry is read at import, so the clients are driven by a pytest of their own.
    command = [
        sys.executable,
        "-P",
        "-m",
        "pytest",
        "-q",
        "-o",
        f"pythonpath={copy} {CHECKOUT}",
        "-p",
        "no:cacheprovider",
    ]
    done = subprocess.run(
        [*command, HERE / "every_client.py", "--basetemp", tmp_path / "tests"],
        cwd=CHECKOUT,
        env=os.environ | {"PYTHONPATH": str(copy)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
