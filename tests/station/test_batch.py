"""Archives: every way of working gives the same results."""

import json
import subprocess
import sys

import pytest

from station.support.batch import WORTH_A_POOL
from tests.running import STATION, draw_field, until

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard"]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for number in range(3 * WORTH_A_POOL):
        draw_field(folder / f"{number:02}.png", seed=number % 4, x_um=number * 5, size=(256, 192))
    return folder


def analyse(station, archive, *options):
    command = [*STATION, "analyze", archive, "--mpp", "0.5", "--json", *options]
    with subprocess.Popen(command, env=station.environment, stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            yield json.loads(line) | {"ms": None}
    assert process.returncode == 0


def test_a_pool_and_a_cluster_that_loses_a_worker_agree_with_one_process(station, archive, tmp_path):
    alone = list(analyse(station, archive, "--jobs", "1"))
    assert len(alone) == 3 * WORTH_A_POOL and len({line["count"] for line in alone}) > 3
    assert list(analyse(station, archive, "--jobs", "2")) == alone

    def dask(part, *options):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.dask_{part}",
            "--scheduler-file",
            meeting,
            *ON_LOOPBACK,
        ]
        return subprocess.Popen(
            [*command, "--dashboard-address", "127.0.0.1:0", *options],
            cwd=tmp_path,
            stderr=subprocess.DEVNULL,
        )

    meeting = tmp_path / "scheduler.json"
    cluster = [
        dask("scheduler", "--port", "0"),
        *(dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)),
    ]
    try:
        import distributed

        until(lambda: meeting.exists() and meeting.read_text().endswith("}"))
        address = json.loads(meeting.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        found = []
        for line in analyse(station, archive, "--scheduler", address):
            found.append(line)
            if len(found) == 5:
                cluster[1].kill()
        assert found == alone
    finally:
        for process in cluster:
            process.kill()
            process.wait()
