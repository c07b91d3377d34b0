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

import numpy as np
import zmq

from services import PROCESSES
from station.bus.client import OutcomeUnknown
from station.bus.messages import Request
from station.casework.file_capture import wait_until_assessed
from station.errors import StationError
from station.imaging.decode import read_picture
from station.imaging.encode import encode_png
from station.store.ledger_keys import file_key
from station.store.store import Store
from station.support.packing import pack
from tests.receiver import Receiver, facts
from tests.running import STATION, Station, draw_field, traces_of, until

CONFIG = "reserve_mb: 8\nvoice: {enabled: false}\n"
HANDOFF = "handoff: {to: '%s', answer_within_s: 1}\n"
COMMAND_TIMEOUT_S = 2.0


def secret_of(number):
    """A patient id of which no three letters running are in any other."""
    return "".join(chr(0x4E00 + 4 * number + place) for place in range(4))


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

    def __init__(self, station, pictures, camera, seed):
        super().__init__(daemon=True)
        self.station, self.pictures, self.random = station, pictures, random.Random(seed)
        self.log = []  # (request, file or None, "acknowledged" | "refused" | "unknown")
        self.camera = os.open(camera, os.O_DIRECTORY)  # so that it can save while the folder is away
        self.saved = []  # (bytes, the ledger's key, the case that it was saved for, or None for a copy)
        self.camera_path, self.names = camera, {}  # of cases by id, deleted ones too
        self.stopping = threading.Event()
        self.finished = False

    def run(self):
        self.store = Store(self.station.home, self.station.store.settings)
        number = 0
        while not self.stopping.is_set():
            number += 1
            name = f"F-{number}"
            while not self.store.cases.find(name):
                self.send(Request("new_case", value=name, patient=secret_of(number)))
            self.names[self.store.cases.named(name).id] = name
            for _ in range(self.random.randint(2, 8)):
                if self.random.random() < 0.25:
                    self.save(name)
                else:
                    self.send(*self.next_step(name, f"F-{number - 1}"))
                time.sleep(self.random.uniform(0, 0.25))
            if self.random.random() < 0.5:
                self.sign(name)
            if number % 3 == 2:
                self.send(Request("delete", f"F-{self.random.randint(1, number)}", reason="a test"))
        self.finished = True

    def save(self, case):
        """A new picture into the watched folder, or a copy of another case's."""
        others = [data for data, _, owner in self.saved if owner not in (None, case)]
        copy = others and self.random.random() < 0.4
        rgb = read_picture(self.random.choice(self.pictures)[0]).rgb
        data = self.random.choice(others) if copy else encode_png(np.roll(rgb, len(self.saved) + 1, 1))
        file = Path(f"/proc/self/fd/{self.camera}/{len(self.saved)}.png")
        file.write_bytes(data)
        key = file_key(self.camera_path / file.name, len(data), file.stat().st_mtime_ns)
        self.saved.append((data, key, None if copy else case))

    def next_step(self, name, earlier):
        file, mpp = self.random.choice(self.pictures)
        return self.random.choices(
            [
                (Request("capture", name, mpp=mpp), file),
                (Request("capture", name, mpp=mpp), None),
                (Request("capture", earlier, mpp=mpp), file),  # must be refused
                (Request("undo", name), None),
                (Request("redo", name), None),
                (Request("restore", name), None),
                (Request("note", name, f"note {self.random.random()}"), None),
                (Request("exclude_field", name), None),
                (Request("region", name, "20,20,200,150"), None),
            ],
            [8, 1, 1, 4, 3, 1, 1, 1, 1],
        )[0]

    def sign(self, name):
        with suppress(StationError):
            wait_until_assessed(self.store, name, patience_s=5)
            if not any(field.error for field in self.store.fields.of(self.store.cases.named(name))):
                self.send(Request("sign", name, "high grade", revision=self.store.cases.named(name).revision))

    def send(self, request, file=None):
        request.id, request.confirmed = uuid.uuid4().hex, True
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
    def __init__(self, station, camera, receiver, seed):
        self.receiver = receiver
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
            self.upset_receiver: 2,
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

    def upset_receiver(self):
        if manner := self.random.choice(
            ["slow", "silent", "hang up", "killed", "other id", "nonsense", None]
        ):
            self.receiver.script.append(manner)
        else:
            self.receiver.stop()
            self.hold()
            self.receiver.start()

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
            for name in ("capture", "cases", "grading", "handoff", "voice", "supervisor", "publish"):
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
        if any(field.error for field in station.record(case.name).fields):
            station.send("retry", case=case.name, named=True)
        record = station.record(case.name)
        fields = [(field.picture, field.region, field.count, field.tally) for field in record.fields]
        seen[case.name] = (
            fields,
            record.assessment.label,
            record.assessment.scores,
            record.case.diagnosis,
            record.case.note,
        )
    return seen


def taken_from_the_folder(station, worker):
    """Each picture that joined by itself: its bytes, the case it was saved for, and the one it joined."""
    saved = {key: (data, owner) for data, key, owner in worker.saved}
    rows = station.store.db.tuples("SELECT key, case_id FROM arrivals WHERE state = 'taken' ORDER BY id")
    return [(*saved[key], worker.names[case_id]) for key, case_id in rows]


def replay(station, applied):
    for request, data in applied:
        if request.name == "sign":
            station.record(request.case)
        if request.name != "capture" or data:  # with no file, it was only told of the folder's picture
            picture = station.store.pictures.put(data) if data else None
            same = {name: getattr(request, name) for name in ("case", "mpp", "named", "patient", "reason")}
            station.send(request.name, request.value, picture=picture, **same)
    return results(station)


def main(count, seed, folder):
    disk, camera = folder / "disk", folder / "camera"
    for each in (disk, camera):
        each.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={100 + count // 2}m", "tmpfs", disk], check=True)
    labels = ("low grade", "high grade")
    pictures = [draw_field(folder / f"{n}.png", labels[n % 2], 200 + n, size=(320, 240)) for n in range(8)]
    with Receiver() as receiver, Station(disk / "home", CONFIG + HANDOFF % receiver.to) as station:
        station.log = folder / "daemon.log"
        station.train_on_drawings().start(camera).send("scale", str(pictures[0][1]), objective="20")
        worker, faults = Worker(station, pictures, camera, seed), Faults(station, camera, receiver, seed)
        worker.start()
        struck = faults.strike(count)
        worker.stopping.set()
        worker.join()
        assert worker.finished
        until(lambda: station.send("check_folder") and not station.store.arrivals.count_due())
        taken = taken_from_the_folder(station, worker)
        committed = station.store.db.column("SELECT id FROM commands ORDER BY at")
        sent = {request.id: (request, file and file.read_bytes()) for request, file, _ in worker.log}
        told = {
            outcome: {request.id for request, _, was in worker.log if was == outcome}
            for outcome in ("acknowledged", "refused", "unknown")
        }
        audited = station.store.db.value("SELECT count(*) FROM audit")
        disturbed = results(station)
        until(lambda: not station.store.db.get("erasure due"), 120)
        until(lambda: not station.store.outbox.backlog().waiting, 120)
        ids = {}
        for message in receiver.messages:
            ids.setdefault(facts(message)["case"], set()).add(facts(message)["id"])
        accepted = {facts(message)["case"] for message in receiver.accepted}
        signed = {case.name for case in station.store.cases.search(state="signed", limit=10**6)}
        deleted = [name for name in worker.names.values() if name not in disturbed]
        traces = [name for name in deleted if traces_of(secret_of(int(name[2:])), station.home.data)]
    arrived = iter(
        (Request("capture", case, mpp=pictures[0][1], named=True), data) for data, _, case in taken
    )
    # After the calibration, whatever the worker did not send is the watched folder's capture.
    applied = [sent[each] if each in sent else next(arrived) for each in committed[1:]]
    with Station(folder / "calm", CONFIG) as calm:
        undisturbed = replay(calm.train_on_drawings().start(), applied)
    report = {
        "faults": struck,
        "commands": {outcome: len(ids) for outcome, ids in told.items()},
        "cases": len(disturbed),
        "pictures saved, and taken by themselves": (len(worker.saved), len(taken)),
        "pictures in the wrong case": sum(owner != case for _, owner, case in taken),
        "cases deleted": len(deleted),
        "deleted cases with a trace": len(traces),
        "signed cases, and those that did not arrive": (len(signed), len(signed - accepted)),
        "cases repeated under another id": sum(len(each) > 1 for each in ids.values()),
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
