"""Looking at the running daemon from outside."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.running import STATION

# A child's peak starts at its parent's size, so a small process stands between.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def settings_for(workflow, method):
    return f"workflow: {workflow}\n{workflow}: {{method: {method}}}\nvoice: {{enabled: false}}\n"


def cost(station, *arguments):
    """A command's seconds, and the peak megabytes of its largest process."""
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _PEAK, *STATION, *map(str, arguments)],
        env=station.environment,
        capture_output=True,
        text=True,
    )
    assert not done.returncode, done.stderr
    return round(time.perf_counter() - started, 2), int(done.stdout) >> 10


def family(station):
    supervisor = psutil.Process(station.process.pid)
    return [supervisor, *supervisor.children(recursive=True)]


def pss_mb(station):
    total = 0
    for process in family(station):
        with suppress(psutil.NoSuchProcess):  # with no sound device, the voice's children come and go
            total += process.memory_full_info().pss
    return round(total / 2**20)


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
