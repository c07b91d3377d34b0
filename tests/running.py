"""A real daemon in a home of its own, for tests and benchmarks."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from station.bus.client import Client
from station.bus.messages import Request
from station.casework.file_capture import send_file
from station.errors import StationError
from station.home import Home
from station.imaging.encode import encode_png
from station.record.reader import read_record
from station.settings import load_settings
from station.store.store import Store
from station.workflows.registry import build_slide

STATION = [sys.executable, "-P", "-m", "tui.cli"]


def until(condition, timeout_s=60, every_s=0.02):
    """The condition's first true value. A StationError counts as not yet."""
    end = time.monotonic() + timeout_s
    while True:
        with suppress(StationError):
            if value := condition():
                return value
        assert time.monotonic() < end, "gave up waiting"
        time.sleep(every_s)


def draw_field(path, label="high grade", seed=100, workflow="tissue", x_um=0, size=(512, 384)):
    """Writes a drawn field as a PNG, and gives its path and scale."""
    slide = build_slide(workflow, label, seed)
    Path(path).write_bytes(encode_png(slide.view(x_um, 0, *size, slide.mpp)))
    return path, slide.mpp


class Station:
    """Nothing runs until `start`. Use it in a `with`, so that nothing is left running."""

    def __init__(self, folder, config="voice: {enabled: false}\n", **environment):
        self.home = Home.at(Path(folder))
        self.home.create()
        if not self.home.config.exists():
            self.home.config.write_text(config)
        self.environment = os.environ | {"STATION_HOME": str(self.home.data)} | environment
        self.log = self.home.data / "daemon.log"
        self.client = Client(self.home, "command line")
        self.process = None
        self._store = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        if self._store:
            self._store.close()

    @property
    def store(self):
        self._store = self._store or Store(self.home, load_settings(self.home.config))
        return self._store

    def start(self, source="none", wait=True, prefix=()):
        with self.log.open("a") as log:
            command = [*prefix, *STATION, "run", "--source", str(source)]
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        if wait:
            self.wait_ready()
        return self

    def wait_ready(self):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            return self.client.status().ready

        until(ready, 180, 0.05)

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(30)

    def pid(self, service):
        return self.client.status().of(service).pid

    @contextmanager
    def paused(self, service):
        pid = self.pid(service)
        with self.store.db.transaction():  # so that it is not stopped holding the write lock
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def run(self, *arguments, check=True):
        """The command line, in a process of its own."""
        done = subprocess.run(
            [*STATION, *map(str, arguments)],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def send(self, name, value=None, **arguments):
        """A command for the current case, unless `case` is given."""
        current = self.store.cases.current()
        arguments.setdefault("case", current.name if current else None)
        arguments.setdefault("confirmed", True)
        return self.client.send(Request(name, value=value, **arguments), 30)

    def capture(self, path, mpp=None):
        request = Request("capture", self.store.cases.current().name, mpp=mpp)
        return send_file(self.client, self.store, request, Path(path))

    def settled(self, name=None):
        """Waits until the case's assessment is up to date."""
        name = name or self.store.cases.current().name
        until(lambda: not self.store.cases.named(name).stale, 120, 0.005)

    def record(self, name=None):
        """The case's record, once its assessment and its search are up to date."""
        name = name or self.store.cases.current().name
        until(lambda: not ((case := self.store.cases.named(name)).stale or case.searching), 120, 0.005)
        return read_record(self.store, name)

    def train_on_drawings(self, workflow="tissue"):
        """Imports drawn fields as if they were real ones, and trains."""
        from station.library.simulated import draw_table
        from station.library.table_import import import_table
        from station.library.training import train
        from station.support.batch import Workers
        from station.workflows.registry import build_workflow

        (folder := self.home.data / f"drawn-{workflow}").mkdir()
        built = build_workflow(workflow, self.store.settings)
        import_table(self.store, built, draw_table(workflow, folder), Workers(1), lambda *_: None)
        train(self.store, built, Workers(1), lambda *_: None)
        return self


def traces_of(secret, folder):
    """The files that hold any three letters of it running, as typed or as the search index keeps them."""
    parts = {
        text[at : at + 3].encode() for text in (secret, secret.casefold()) for at in range(len(text) - 2)
    }
    found = []
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        # Another process reads it: closing a database's file here would drop this one's locks on it.
        if path.parent.parent.name != "pictures" and not path.name.endswith(".png"):
            content = subprocess.run(["cat", path], capture_output=True).stdout
            found += [path.name] * any(part in content for part in parts)
    return found
