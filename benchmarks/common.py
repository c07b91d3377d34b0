"""What the benchmarks share. Each module has `run() -> dict` of named figures."""

import statistics
import time
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
DATA = SHARED / "data"


def median_ms(work, repeats=15):
    """The median time of `work()` after one warm-up call."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return round(statistics.median(times) * 1000, 2)
