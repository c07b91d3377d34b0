"""`python -m benchmarks [NAME...]` measures the figures in docs/figures.md: all, or the named modules'."""

import json
import pkgutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import benchmarks

HELPERS = {"__main__", "common", "copies", "processes", "screenshots", "speech"}
# These take no time by the clock, so they share the cores. The longest come first.
UNTIMED = [
    *("faults", "endurance", "hearing", "smear_types", "smear_finding"),
    *("tissue_grounds", "tissue_types", "mitoses"),
]


def measure(name):
    started = time.monotonic()
    figures = import_module(f"benchmarks.{name}").run()
    minutes = round((time.monotonic() - started) / 60, 1)
    print(json.dumps({name: figures, "minutes": minutes}, indent=2, ensure_ascii=False, default=float))


def measure_apart(names):
    """Each in a process of its own, so that one's failure, memory or imports cannot reach the next."""

    def failed(name):
        return name if subprocess.call([sys.executable, "-m", "benchmarks", name]) else None

    failures = [failed(name) for name in names if name not in UNTIMED]
    with ThreadPoolExecutor(3) as lanes:
        failures += lanes.map(failed, [name for name in UNTIMED if name in names])
    if any(failures):
        sys.exit(f"failed: {', '.join(filter(None, failures))}")


every = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name not in HELPERS]
if len(sys.argv) == 2:
    measure(sys.argv[1])
else:
    measure_apart(sys.argv[1:] or every)
