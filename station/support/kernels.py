"""Loops compiled by numba, which load quickly once they are in its cache."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _CacheWithoutCompiler(FunctionCache):
    """numba loads its compiler, and SciPy, before it looks in its cache. Finished code needs neither."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any], fastmath: bool = False) -> Any:
    """It runs without numba's runtime, so it cannot make an array: pass in any that it needs."""
    options: dict[str, Any] = {"nogil": True, "fastmath": fastmath, "error_model": "numpy", "_nrt": False}
    compiled: Any = numba.njit(function, **options)
    compiled._cache = _CacheWithoutCompiler(function)
    return compiled


def float_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be reordered, and so vectorised."""
    return kernel(function, fastmath=True)
