"""Bars, ranges and histograms, drawn in characters."""

import numpy as np
from textual.content import Content

from tui.dashboard.theme import RULE, line

Axis = tuple[float, float]
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def bar(share: float, width: int, style: str) -> Content:
    filled = round(min(max(share, 0), 1) * width) if np.isfinite(share) else 0
    return line(("━" * filled, style), ("┈" * (width - filled), RULE))


def column_of(value: float, axis: Axis, width: int) -> int:
    """Values beyond the axis fall in its end columns."""
    return int(_columns(np.array([value]), axis, width)[0])


def _columns(values: np.ndarray, axis: Axis, width: int) -> np.ndarray:
    shares = np.nan_to_num((values - axis[0]) / ((axis[1] - axis[0]) or 1))
    return np.minimum(shares.clip(0, 1) * width, width - 1).astype(int)


def span(low: float, middle: float, high: float, axis: Axis, width: int, style: str) -> Content:
    """`├──●───┤` at its place on the axis."""
    first, centre, last = sorted(column_of(value, axis, width) for value in (low, middle, high))
    marks = ["─"] * (last - first + 1)
    marks[0], marks[-1] = "├", "┤"
    marks[centre - first] = "●"
    return line(("┈" * first, RULE), ("".join(marks), style), ("┈" * (width - last - 1), RULE))


def histogram(values: np.ndarray, axis: Axis, width: int, height: int) -> list[str]:
    """Top row first. A column with any value in it is never blank."""
    counts = np.bincount(_columns(values[np.isfinite(values)], axis, width), minlength=width)
    levels = np.ceil(counts * 8 * height / max(counts.max(), 1)).astype(int)
    return [
        "".join(_EIGHTHS[level] for level in (levels - 8 * row).clip(0, 8)) for row in reversed(range(height))
    ]
