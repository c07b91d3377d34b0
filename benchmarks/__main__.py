"""`python -m benchmarks [NAME...]` measures the figures in docs/figures.md: all, or the named modules'."""

import json
import pkgutil
import sys
from importlib import import_module

import benchmarks

modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
for name in sys.argv[1:] or modules:
    benchmark = import_module(f"benchmarks.{name}")
    if hasattr(benchmark, "run"):
        print(json.dumps({name: benchmark.run()}, indent=2, ensure_ascii=False, default=float), flush=True)
