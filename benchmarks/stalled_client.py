"""Memory over ten minutes of live frames, while one client follows them and another has stopped reading."""

import tempfile
import time
from pathlib import Path

from benchmarks.processes import pss_mb, stalled_client, watching
from tests.running import Station


def run():
    with tempfile.TemporaryDirectory() as name, Station(Path(name, "home"), config="") as station:
        events, samples = Path(name, "events"), []
        with watching(station.start("sim"), events), stalled_client(station):
            for _ in range(10):
                time.sleep(60)
                samples.append(pss_mb(station))
        return {
            "live frames": events.read_text().count("live.frame"),
            "PSS MB each minute": " ".join(map(str, samples)),
        }
