"""What the benchmarks share. Each module has `run() -> dict` of named figures."""

import runpy
import statistics
import sys
import time
from itertools import cycle
from pathlib import Path

import numpy as np

from station.imaging.frame import Frame
from training.public_data import SHARED, read, read_mask, rows

PEERS = str(Path(sys.prefix, "peers"))  # see the Makefile


def median_ms(work, repeats=15):
    """The median time of `work()` after one warm-up call."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return round(statistics.median(times) * 1000, 2)


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return round(time.perf_counter() - started, 3)


def monuseg():
    """Its fields, and their true labels."""
    name = "nuclei/monuseg"
    return [Frame(read(name, row), float(row["mpp"])) for row in rows(name)], [
        read_mask(name, row) for row in rows(name)
    ]


def mosaic(width, height):
    """MoNuSeg's fields side by side, at 0.25 µm per pixel."""
    tiles = cycle(frame.rgb for frame in monuseg()[0])
    across, down = -(-width // 1000), -(-height // 1000)
    return np.vstack([np.hstack([next(tiles) for _ in range(across)]) for _ in range(down)])[
        :height, :width
    ].copy()


def yardstick():
    """The classical watershed, and the scores of a segmentation."""
    return runpy.run_path(str(SHARED / "yardstick.py"))
