import subprocess
import tempfile

import pytest

from tests.faults import run_harness


def test_a_short_run_of_faults_loses_nothing(program):
    if subprocess.run([program("unshare"), "--mount", "--map-root-user", "true"]).returncode:
        pytest.skip("this user may not make a mount namespace")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # short enough for a socket's path
        report = run_harness(25, 1, folder)
    assert report["commands"]["acknowledged"] > 20
    assert report["acknowledged and lost"] == report["refused and applied"] == report["applied twice"] == 0
    assert report["pictures in the wrong case"] == report["deleted cases with a trace"] == 0
    assert report["pictures saved, and taken by themselves"][0] and report["cases deleted"]
    assert report["signed cases, and those that did not arrive"][1] == 0
    assert report["cases repeated under another id"] == 0
    assert report["cases unlike the undisturbed run"] == 0
