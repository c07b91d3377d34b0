"""Looking at the running daemon from outside."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.running import STATION


def family(station):
    supervisor = psutil.Process(station.process.pid)
    return [supervisor, *supervisor.children(recursive=True)]


def pss_mb(station):
    return round(sum(process.memory_full_info().pss for process in family(station)) / 2**20)


def open_files(station):
    return sum(process.num_fds() for process in family(station))


def cpu_percent(station, seconds):
    """Of one core. Scheduler time is exact where the usual counters tick at 10 ms."""

    def used_s():
        threads = [
            f"/proc/{each.pid}/task/{thread.id}/schedstat"
            for each in family(station)
            for thread in each.threads()
        ]
        return sum(int(Path(thread).read_text().split()[0]) for thread in threads) / 1e9

    before = used_s()
    time.sleep(seconds)
    return round(100 * (used_s() - before) / seconds, 2)


@contextmanager
def watching(station, path):
    """A client that follows the bus into a file."""
    with path.open("w") as out:
        watcher = subprocess.Popen([*STATION, "watch", "--json"], env=station.environment, stdout=out)
    try:
        yield watcher
    finally:
        watcher.kill()
        watcher.wait()


@contextmanager
def stalled_client(station):
    """One that subscribed to everything, and then stopped."""
    with watching(station, Path(os.devnull)) as watcher:
        time.sleep(5)
        watcher.send_signal(signal.SIGSTOP)
        yield
        assert psutil.Process(watcher.pid).status() == psutil.STATUS_STOPPED
