"""Seeded faults strike a real daemon while a client works, and an undisturbed one checks the result.

It runs in a mount namespace of its own, with the home on a small file system that it can really fill.
"""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import zmq

from services import PROCESSES
from station.bus.client import OutcomeUnknown
from station.bus.messages import Request
from station.casework.file_capture import wait_until_assessed
from station.errors import StationError
from station.store.store import Store
from station.support.packing import pack
from tests.running import STATION, Station, draw_field, until

CONFIG = "reserve_mb: 8\nvoice: {enabled: false}\n"
COMMAND_TIMEOUT_S = 2.0


def run_harness(faults, seed, folder):
    """The harness's report, as a dict."""
    command = ["unshare", "--mount", "--map-root-user", sys.executable, "-m", "tests.faults"]
    done = subprocess.run(
        [*command, str(faults), str(seed), str(folder)],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class Worker(threading.Thread):
    """Works through cases as a person would, and remembers what it was told."""

    def __init__(self, station, pictures, seed):
        super().__init__(daemon=True)
        self.station, self.pictures, self.random = station, pictures, random.Random(seed)
        self.log = []  # (request, file or None, "acknowledged" | "refused" | "unknown")
        self.stopping = threading.Event()
        self.finished = False

    def run(self):
        self.store = Store(self.station.home, self.station.store.settings)
        number = 0
        while not self.stopping.is_set():
            number += 1
            name = f"F-{number}"
            while not self.store.cases.find(name):
                self.send(Request("new_case", value=name))
            for _ in range(self.random.randint(2, 8)):
                self.send(*self.next_step(name, f"F-{number - 1}"))
                time.sleep(self.random.uniform(0, 0.25))
            if self.random.random() < 0.5:
                self.sign(name)
        self.finished = True

    def next_step(self, name, earlier):
        file, mpp = self.random.choice(self.pictures)
        return self.random.choices(
            [
                (Request("capture", name, mpp=mpp), file),
                (Request("capture", name, mpp=mpp), None),
                (Request("capture", earlier, mpp=mpp), file),  # must be refused
                (Request("undo", name), None),
                (Request("exclude", name), None),
                (Request("region", name, "20,20,200,150"), None),
            ],
            [8, 2, 1, 2, 1, 1],
        )[0]

    def sign(self, name):
        with suppress(StationError):
            wait_until_assessed(self.store, name, patience_s=5)
            if not any(field.error for field in self.store.fields.of(self.store.cases.named(name))):
                self.send(Request("sign", name, "high grade", revision=self.store.cases.named(name).revision))

    def send(self, request, file=None):
        request.id = uuid.uuid4().hex
        try:
            request.picture = self.store.pictures.put(file.read_bytes()) if file else None
            for _ in range(self.random.choice([1, 1, 2])):  # a repeat must change nothing
                self.station.client.send(request, COMMAND_TIMEOUT_S)
                self.log.append((request, file, "acknowledged"))
        except OutcomeUnknown:
            self.log.append((request, file, "unknown"))
            time.sleep(COMMAND_TIMEOUT_S)  # past its deadline
        except (StationError, OSError):
            self.log.append((request, file, "refused"))
            time.sleep(0.05)


class Faults:
    def __init__(self, station, camera, seed):
        self.station, self.camera, self.random = station, camera, random.Random(seed)
        self.recoveries = {"service": [], "supervisor": []}
        self.watcher = None
        self.weights = {
            self.kill_service: 6,
            self.pause_service: 3,
            self.kill_supervisor: 1,
            self.pause_supervisor: 1,
            self.stall_client: 1,
            self.fill_disk: 2,
            self.lock_database: 2,
            self.remove_camera: 1,
            self.damage_picture: 1,
            self.send_malformed: 2,
        }

    def strike(self, count):
        """Every kind once, and the rest by weight."""
        kinds = list(self.weights)
        faults = kinds + self.random.choices(kinds, list(self.weights.values()), k=count - len(kinds))
        for fault in faults:
            fault()
            time.sleep(self.random.uniform(0, 0.15))
        if self.watcher:
            self.watcher.kill()
        return Counter(fault.__name__ for fault in faults)

    def hold(self):
        time.sleep(self.random.uniform(0.05, 0.5))

    def victim(self):
        self.station.wait_ready()
        name = self.random.choice(list(PROCESSES))
        return name, self.station.pid(name)

    def kill_service(self):
        (name, pid), started = self.victim(), time.monotonic()
        os.kill(pid, signal.SIGKILL)
        until(lambda: (now := self.station.client.status().of(name)).state == "ready" and now.pid != pid)
        self.recoveries["service"].append(time.monotonic() - started)

    def kill_supervisor(self):
        started = time.monotonic()
        self.station.process.kill()
        self.station.process.wait()
        self.station.start(self.camera)
        self.recoveries["supervisor"].append(time.monotonic() - started)

    def pause(self, pid):
        os.kill(pid, signal.SIGSTOP)
        self.hold()
        os.kill(pid, signal.SIGCONT)

    def pause_service(self):
        self.pause(self.victim()[1])

    def pause_supervisor(self):
        self.pause(self.station.process.pid)

    def stall_client(self):
        """It stays stalled until the next such fault."""
        if self.watcher:
            self.watcher.kill()
            self.watcher.communicate()
        self.watcher = subprocess.Popen(
            [*STATION, "watch"], env=self.station.environment, stdout=subprocess.PIPE
        )
        self.watcher.stdout.readline()
        self.watcher.send_signal(signal.SIGSTOP)

    def fill_disk(self):
        filler = self.station.home.data.parent / "filler"
        with filler.open("wb", buffering=0) as file, suppress(OSError):
            space = os.statvfs(filler)
            os.posix_fallocate(file.fileno(), 0, (space.f_bavail - 256) * space.f_frsize)
            file.seek(0, os.SEEK_END)
            while True:
                file.write(bytes(4096))
        self.hold()
        filler.unlink()

    def lock_database(self):
        with closing(sqlite3.connect(self.station.home.database, timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            self.hold()

    def remove_camera(self):
        away = self.camera.rename(self.camera.with_name("away"))
        self.hold()
        away.rename(self.camera)

    def damage_picture(self):
        for name in self.station.store.db.column("SELECT picture FROM fields ORDER BY id DESC LIMIT 1"):
            path = self.station.store.pictures.path(name)
            sound = path.read_bytes()
            path.write_bytes(sound[:100] + b"rot" + sound[103:])
            self.hold()
            self.station.store.pictures.put(sound)

    def send_malformed(self):
        junk = [
            b"",
            b"\xc1",
            self.random.randbytes(200),
            b"\x91" * 5000,
            pack({"name": 7}),
            pack(Request("undo")),
        ]
        with zmq.Context() as context:
            for name in ("capture", "cases", "grading", "voice", "supervisor", "publish"):
                with context.socket(zmq.PUB if name == "publish" else zmq.DEALER) as socket:
                    socket.linger = 200
                    socket.connect(f"ipc://{self.station.home.run}/{name}.sock")
                    time.sleep(0.02)
                    for message in junk:
                        socket.send(message)
                        socket.send_multipart([b"field.captured", message, message])


def results(station):
    """What a person would see of each case, once failed fields have been tried again."""
    seen = {}
    for case in station.store.cases.search(limit=10**6):
        if any(field.error for field in station.settled(case.name).fields):
            station.send("retry", case=case.name, named=True)
        view = station.settled(case.name)
        fields = [(field.picture, field.region, field.count, view.tally(field)) for field in view.fields]
        seen[case.name] = fields, view.assessment.label, view.assessment.scores, view.case.diagnosis
    return seen


def replay(station, applied):
    for request, file in applied:
        if request.name == "sign":
            station.settled(request.case)
        picture = station.store.pictures.put(file.read_bytes()) if file else None
        station.send(request.name, request.value, case=request.case, picture=picture, mpp=request.mpp)
    return results(station)


def main(count, seed, folder):
    disk, camera = folder / "disk", folder / "camera"
    for each in (disk, camera):
        each.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={100 + count // 2}m", "tmpfs", disk], check=True)
    labels = ("low grade", "high grade")
    pictures = [draw_field(folder / f"{n}.png", labels[n % 2], 200 + n, size=(320, 240)) for n in range(8)]
    draw_field(camera / "view.png", size=(320, 240))
    with Station(disk / "home", CONFIG) as station:
        station.log = folder / "daemon.log"
        station.train_on_drawings().start(camera)
        worker, faults = Worker(station, pictures, seed), Faults(station, camera, seed)
        worker.start()
        struck = faults.strike(count)
        worker.stopping.set()
        worker.join()
        assert worker.finished
        committed = station.store.db.column("SELECT id FROM commands ORDER BY at")
        sent = {request.id: (request, file) for request, file, _ in worker.log}
        told = {
            outcome: {request.id for request, _, was in worker.log if was == outcome}
            for outcome in ("acknowledged", "refused", "unknown")
        }
        audited = station.store.db.value("SELECT count(*) FROM audit")
        disturbed = results(station)
    with Station(folder / "calm", CONFIG) as calm:
        undisturbed = replay(calm.train_on_drawings().start(camera), [sent[each] for each in committed])
    report = {
        "faults": struck,
        "commands": {outcome: len(ids) for outcome, ids in told.items()},
        "cases": len(disturbed),
        "acknowledged and lost": len(told["acknowledged"] - set(committed)),
        "refused and applied": len((told["refused"] - told["acknowledged"]) & set(committed)),
        "applied twice": audited - len(committed),
        "cases unlike the undisturbed run": sum(
            disturbed.get(name) != undisturbed.get(name) for name in disturbed | undisturbed
        ),
        "unexpected exceptions": station.log.read_text().count(".py:"),
    }
    for kind, times in faults.recoveries.items():
        report[f"{kind} back after a kill, median and worst s"] = (
            round(sorted(times)[len(times) // 2], 2),
            round(max(times), 2),
        )
    print(json.dumps(report))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
