"""Loops compiled by numba on first use, and kept in its cache."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any], fastmath: bool = False) -> Any:
    """It lets other threads run, and dividing by zero gives infinity as in NumPy."""
    return numba.njit(function, cache=True, nogil=True, fastmath=fastmath, error_model="numpy")


def float_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be reordered, and so vectorised."""
    return kernel(function, fastmath=True)
