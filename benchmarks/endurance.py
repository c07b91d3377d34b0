"""Memory and open files over 20,000 captures, and over ten minutes of live frames, with a stalled client."""

import os
import tempfile
import time
from pathlib import Path

from benchmarks.processes import open_files, pss_mb, stalled_client, watching
from tests.running import Station, draw_field

CAPTURES, FIELDS_A_CASE, SAMPLE_EVERY = 20_000, 10, 2000


def run():
    return {"captures": captures(), "live frames": live_frames()}


def live_frames():
    with tempfile.TemporaryDirectory() as name, Station(Path(name, "home"), config="") as station:
        events, samples = Path(name, "events"), []
        with watching(station.start("sim"), events), stalled_client(station):
            for _ in range(10):
                time.sleep(60)
                samples.append(pss_mb(station))
        return {
            "frames": events.read_text().count("live.frame"),
            "PSS MB each minute": " ".join(map(str, samples)),
        }


def captures():
    with tempfile.TemporaryDirectory() as name, Station(Path(name, "home"), config="") as station:
        folder, samples = Path(name), []
        files = [draw_field(folder / f"{seed}.png", seed=seed, size=(256, 192)) for seed in range(37)]
        station.train_on_drawings().start("sim:256x192/0.5")
        # One client keeps the live frames coming while the other has stopped reading them.
        with stalled_client(station), watching(station, Path(os.devnull)):
            started = time.monotonic()
            for number in range(1, CAPTURES + 1):
                if number % FIELDS_A_CASE == 1:
                    station.send("new_case", f"E-{number}")
                station.capture(*files[number % len(files)])
                if number % FIELDS_A_CASE == 0:
                    station.settled()
                if number % SAMPLE_EVERY == 0:
                    samples.append((pss_mb(station), open_files(station)))
        return {
            "minutes": round((time.monotonic() - started) / 60, 1),
            "fields measured": station.store.db.value("SELECT count(*) FROM fields WHERE state = 'measured'"),
            "restarts": sum(service.restarts for service in station.client.status().services),
            f"PSS MB every {SAMPLE_EVERY}": " ".join(str(pss) for pss, _ in samples),
            f"open files every {SAMPLE_EVERY}": " ".join(str(files) for _, files in samples),
        }
