import os
import re
import signal
import time

import psutil
import pytest

from services import PROCESSES
from services.pulse import SILENCE_S
from station.errors import StationError
from tests.running import Station, draw_field, until


def pids(station):
    return {service.name: service.pid for service in station.client.status().services}


def gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_killing_any_process_loses_no_acknowledged_capture(station, tmp_path):
    station.start().send("new_case", "K-1")
    acknowledged = []
    for seed, name in enumerate([*PROCESSES, "supervisor"]):
        before = pids(station)
        acknowledged.append(station.capture(*draw_field(tmp_path / "field.png", seed=seed)).field)
        os.kill(before.get(name, station.process.pid), signal.SIGKILL)
        if name == "supervisor":
            station.process.wait()
            until(lambda before=before: all(map(gone, before.values())), 5)  # no orphans
            station.start()
        until(lambda name=name, before=before: pids(station).get(name, 0) != before.get(name))
        station.wait_ready()
    fields = station.record().fields
    assert [field.id for field in fields] == acknowledged
    assert all(field.count > 30 for field in fields)


def test_a_long_home_works_once_only_and_stops_cleanly(tmp_path):
    with Station(tmp_path / ("a long name " * 12)) as station:
        children = pids(station.start())
        second = station.run("run", check=False)
        assert second.returncode and "already running" in second.stderr
        assert pids(station) == children
        for path in (station.home.data, station.home.run, station.home.pictures, station.home.database):
            assert not path.stat().st_mode & 0o077
        station.stop()
        assert station.process.returncode == 0
        assert all(map(gone, children.values()))


def test_a_hung_service_is_replaced_and_a_paused_supervisor_blames_nobody(station):
    before = pids(station.start())
    os.kill(before["features"], signal.SIGSTOP)
    station.process.send_signal(signal.SIGSTOP)
    time.sleep(SILENCE_S + 1)
    station.process.send_signal(signal.SIGCONT)
    assert pids(station) == before
    until(lambda: pids(station)["features"] not in (None, before["features"]))
    assert {name for name, pid in pids(station).items() if pid != before[name]} == {"features"}


def test_only_a_stages_own_crashes_use_up_a_fields_attempts(station, tmp_path):
    path, mpp = draw_field(tmp_path / "field.png")
    station.start().send("new_case", "K-2")
    with station.paused("segmentation"):
        stored = station.store.pictures.path(
            station.store.fields.get(station.capture(path, mpp).field).picture
        )
        stored.unlink()
        os.mkfifo(stored)  # reading it keeps the stage in its job for as long as the test likes

    for _ in range(3):
        with stored.open("wb"):
            pid = station.pid("segmentation")
            station.process.kill()
            until(lambda pid=pid: gone(pid))
        station.start()
    for _ in range(3):
        with stored.open("wb"):
            os.kill(pid := station.pid("segmentation"), signal.SIGKILL)
            until(lambda pid=pid: station.pid("segmentation") != pid)
        station.wait_ready()
    assert "crashed on it 3 times" in station.record().fields[0].error
    stored.unlink()
    station.store.pictures.put(path.read_bytes())
    station.send("retry")
    assert station.record().fields[0].count > 30


def test_a_full_queue_and_a_full_disk_refuse_in_words(tmp_path):
    path, _ = draw_field(tmp_path / "field.png")
    with Station(tmp_path / "home", "queue_limit: 2\nvoice: {enabled: false}") as station:
        station.start().send("new_case", "Q-1")
        picture = station.store.pictures.put(path.read_bytes())
        with station.paused("segmentation"):
            for _ in range(2):
                station.send("capture", picture=picture)
            with pytest.raises(StationError, match="queue is full"):
                station.send("capture", picture=picture)
        station.stop()
        station.home.config.write_text("reserve_mb: 1000000000\nvoice: {enabled: false}")
        station.start("sim")
        with pytest.raises(StationError, match="disk is nearly full"):
            station.send("capture")
        assert "disk is full" in station.client.status().of("capture").detail
        assert len(station.record().fields) == 2
        assert [file.name for file in station.home.pictures.glob("*/*")] == [picture]


def test_the_default_daemon_connects_to_nothing_outside(tmp_path, program):
    trace = tmp_path / "trace"
    strace = [
        program("strace"),
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto,sendmsg,sendmmsg",
        "-o",
        trace,
    ]
    with Station(tmp_path / "home", config="") as station:
        station.start("sim", prefix=strace).send("new_case", "N-1")
        try:
            until(lambda: station.send("capture"))
            assert station.record().fields[0].state == "measured"
        finally:
            psutil.Process(station.process.pid).children()[0].terminate()  # strace ends with its child
            station.process.wait(30)
    calls = trace.read_text()
    assert "AF_UNIX" in calls
    on_the_network = [line for line in calls.splitlines() if "AF_INET" in line]
    assert all(re.search(r'bind\(.*"127\.0\.0\.1"', line) for line in on_the_network), on_the_network
