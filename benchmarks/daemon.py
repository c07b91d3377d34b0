"""Start-up, idling, latency, live frames and a very large field, through the whole daemon."""

import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.common import monuseg, mosaic, seconds
from benchmarks.processes import cpu_percent, pss_mb, watching
from station.bus.live import LiveView
from station.imaging.encode import encode_jpeg
from tests.running import Station
from training.public_data import DATA

CAPTURES, FIELDS_A_CASE = 100, 10


def latency_ms(station, name, capture):
    """Median and 95th percentile, from the command to the committed assessment."""
    times = []
    for number in range(CAPTURES):
        if number % FIELDS_A_CASE == 0:
            station.send("new_case", f"{name} {number}")
        times.append(seconds(lambda number=number: (capture(number), station.settled())))
        time.sleep(0.1)
    return np.round(np.percentile(times, [50, 95]) * 1000).tolist()


def live(station):
    """Over four of the simulated stage's rounds of resting and gliding."""
    taken, ages, outlined = [], [], []
    with closing(station.client.follow(live=True)) as messages:
        for view in (each for each in messages if isinstance(each, LiveView)):
            taken.append(view.taken)
            ages.append(1000 * (time.monotonic() - view.taken))
            outlined.append(view.outlines is not None)
            if taken[-1] - taken[0] > 17:
                break
    steady = np.array(taken) > taken[-1] - 16
    return {
        "frames/s": round(steady.sum() / 16, 1),
        "share with outlines": round(np.mean(outlined, where=steady), 3),
        "age ms, median and p95": np.percentile(np.array(ages)[steady], [50, 95]).round().tolist(),
    }


def large_field(station, path):
    station.send("new_case", path.name)
    peak, done = [0], threading.Event()

    def sample():
        while not done.wait(0.1):
            peak.append(pss_mb(station))

    taken = seconds(lambda: (station.capture(path, 0.25), station.settled()))
    station.send("undo")
    (sampler := threading.Thread(target=sample)).start()  # apart, since sampling takes a core
    station.capture(path, 0.25)
    count = station.record().assessment.count
    done.set()
    sampler.join()
    return {"s": taken, "nuclei": count, "peak PSS MB": max(peak)}


def run():
    with tempfile.TemporaryDirectory() as name, Station(Path(name, "home"), config="") as station:
        folder, figures = Path(name), {}
        station.run("library", "import", DATA / "grading/bladder/index.csv", "--mpp", "0.5")
        station.run("library", "train")
        station.start().stop()
        figures["--help s"] = min(seconds(station.run, "--help") for _ in range(5))
        figures["warm start s"] = seconds(station.start)
        time.sleep(2)
        figures["idle, no camera, % of a core"] = cpu_percent(station, 15)
        bladder = sorted((DATA / "grading/bladder/images").iterdir())
        tiles = [frame.rgb for frame in monuseg()[0]]
        for number, rgb in enumerate(tiles):
            (folder / f"{number}.jpg").write_bytes(encode_jpeg(rgb[:576, :768], 92))
        figures["768×576 file to assessment ms, median and p95"] = latency_ms(
            station, "file", lambda number: station.capture(folder / f"{number % len(tiles)}.jpg", 0.25)
        )
        figures["bladder file to assessment ms, median and p95"] = latency_ms(
            station, "bladder", lambda number: station.capture(bladder[number], 0.5)
        )
        figures["the same through `station capture --wait` s"] = seconds(
            station.run, "capture", bladder[-1], "--mpp", "0.5", "--wait"
        )
        figures["PSS MB"] = pss_mb(station)
        (folder / "20MP.jpg").write_bytes(encode_jpeg(mosaic(5472, 3648), 92))
        figures["20 megapixels"] = large_field(station, folder / "20MP.jpg")
        station.stop()

        station.start("sim")
        figures["idle, simulated camera, % of a core"] = cpu_percent(station, 15)
        figures["live 768×576"] = live(station)
        with watching(station, folder / "events"):
            figures["camera to assessment with live on ms, median and p95"] = latency_ms(
                station, "live", lambda _: station.send("capture")
            )
            figures["PSS with live on MB"] = pss_mb(station)
        station.stop()
        figures["live 1920×1080"] = live(station.start("sim:1920x1080"))
        station.stop()
        figures["live 768×576 at 0.5 µm/px"] = live(station.start("sim:768x576/0.5"))
        with watching(station, folder / "events"):
            figures["the same at 0.5 µm/px"] = latency_ms(
                station, "coarse", lambda _: station.send("capture")
            )
        station.stop()
        figures["demo --headless s"] = seconds(station.run, "demo", "--headless")
        return figures
