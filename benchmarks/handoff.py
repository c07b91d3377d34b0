"""From signing to a receiver on loopback, a backlog beside captures, and the PDF of 20 real fields."""

import resource
import statistics
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import psutil

from benchmarks.common import seconds
from station.imaging.encode import encode_jpeg
from tests.receiver import Receiver
from tests.running import Station, until
from tests.station.reports.written_case import add_signed
from training.public_data import read, rows

BACKLOG, FIELDS, SIGNINGS = 1000, 20, 20


def signing_ms(station, receiver):
    times = []
    for number in range(SIGNINGS):
        station.send("new_case", f"S-{number}", patient="P")
        station.record()
        started, before = time.perf_counter(), len(receiver.messages)
        station.send("sign", "benign")
        until(lambda before=before: len(receiver.messages) > before, every_s=0.001)
        times.append(1000 * (time.perf_counter() - started))
    return {"median": round(statistics.median(times)), "worst": round(max(times))}


def capture_ms(station, pictures):
    """Until each is stored, by turns with delivery held still and running."""
    times = {"held": [], "running": []}
    for index, picture in enumerate(pictures):
        with station.paused("handoff") if index % 2 else nullcontext():
            times["held" if index % 2 else "running"].append(1000 * seconds(station.capture, *picture))
    return {name: round(statistics.median(each)) for name, each in times.items()}


def backlog(station, receiver, pictures):
    store, service = station.store, psutil.Process(station.pid("handoff"))
    station.send("new_case", "twenty fields", patient="P")
    before, cpu_s = len(receiver.messages), sum(service.cpu_times()[:2])
    with store.db.transaction():
        for number in range(BACKLOG):
            store.outbox.add(*add_signed(store, f"B-{number}"))
    started = time.perf_counter()
    until(lambda: len(receiver.messages) > before)
    captures = capture_ms(station, pictures)
    assert store.outbox.backlog().waiting, "the captures outlasted the backlog"
    until(lambda: len(receiver.messages) == before + BACKLOG, 600)
    return {
        "drained_s": round(time.perf_counter() - started, 1),
        "cpu_s": round(sum(service.cpu_times()[:2]) - cpu_s, 1),
        "capture_ms_with_delivery": captures,
    }


def pdf(station, out):
    record, cpu_s = station.record(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    wall_s = seconds(station.run, "case", "export", record.case.name, "--format", "pdf", "--out", out)
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_s
    return {
        "of": record.count_text,
        "s": wall_s,
        "cpu_s": round(cpu_s, 1),
        "mb": round(out.stat().st_size / 1e6, 1),
    }


def measure(folder):
    pictures = []
    for number, row in enumerate(rows("nuclei/monuseg")[:FIELDS]):
        (folder / f"{number}.jpg").write_bytes(encode_jpeg(read("nuclei/monuseg", row), 95))
        pictures.append((folder / f"{number}.jpg", float(row["mpp"])))
    with Receiver() as receiver:
        config = f"voice: {{enabled: false}}\nhandoff: {{to: '{receiver.to}'}}"
        with Station(folder / "home", config) as station:
            station.start()
            return {
                "signing_to_receiver_ms": signing_ms(station, receiver),
                "backlog": backlog(station, receiver, pictures),
                "pdf": pdf(station, folder / "report.pdf"),
            }


def run():
    with tempfile.TemporaryDirectory() as folder:
        return measure(Path(folder))
