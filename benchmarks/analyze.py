"""Files through `station analyze` on one core, start-up included, beside the watershed followed by nyxus."""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import PEERS, seconds
from benchmarks.features import NYXUS_FEATURES, fields
from station.imaging.encode import encode_jpeg
from tests.running import Station
from training.public_data import SHARED

PEER = f"""
import sys
sys.path += {[str(SHARED), PEERS]!r}
import numpy, nyxus, PIL.Image, yardstick
measurer = nyxus.Nyxus({NYXUS_FEATURES!r}, n_feature_calc_threads=1, coarse_gray_depth=16)
for path in sys.argv[1:]:
    picture = PIL.Image.open(path)
    labels = yardstick.watershed(numpy.asarray(picture))
    print(measurer.featurize(numpy.asarray(picture.convert("L")), labels).mean(numeric_only=True).to_json())
"""


def run():
    with tempfile.TemporaryDirectory() as name, Station(Path(name, "home"), NUMBA_CACHE_DIR=name) as station:
        files, figures = [], {}
        for number, frame in enumerate(fields()):
            files.append(Path(name, f"{number}.jpg"))
            files[-1].write_bytes(encode_jpeg(frame.rgb, 92))

        def ours(paths):
            station.run("analyze", *paths, "--mpp", "0.25", "--jobs", "1", "--json")

        def theirs(paths):
            subprocess.run([sys.executable, "-B", "-c", PEER, *paths], check=True, capture_output=True)

        for package in ("station", "tui"):  # as installing does, and has done for the peer
            compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
        figures["the first use, which compiles the kernels, s"] = seconds(ours, files[:1])
        for paths, repeats in ((files[:1], 7), (files * 25, 2)):
            mine, peers = (min(seconds(each, paths) for _ in range(repeats)) for each in (ours, theirs))
            figures[f"{len(paths)} files"] = {
                "ours s": mine,
                "peer s": peers,
                "times as fast": round(peers / mine, 1),
            }
        return figures
