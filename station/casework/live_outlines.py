"""Outlines that move with the view, and the strips of a moved view that they do not yet cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from station.imaging.outlines import Outlines
from station.imaging.region import Region


class Strip(NamedTuple):
    core: Region  # an object belongs to the part that holds its centre
    seen: Region  # the core with a margin, so that such an object is seen whole


def divide(shift: complex, width: int, height: int, margin: int) -> tuple[Region, list[Strip]]:
    """The part of a view that the earlier one, now lying at `shift`, saw well; and the strips beside it."""
    (left, right), (top, bottom) = (
        (min(step + margin, side) if step > 0 else 0, max(side + step - margin, 0) if step < 0 else side)
        for step, side in ((round(shift.real), width), (round(shift.imag), height))
    )
    cores = [
        Region(0, 0, left, height),
        Region(right, 0, width - right, height),
        Region(left, 0, right - left, top),
        Region(left, bottom, right - left, height - bottom),
    ]
    cores = [core for core in cores if core.width and core.height]
    strips = [Strip(core, core.widened(margin).clipped(width, height)) for core in cores]
    return Region(left, top, right - left, bottom - top), strips


def moved(outlines: Outlines, shift: complex) -> Outlines:
    step = np.array([round(shift.real), round(shift.imag)], np.int32)
    return Outlines(outlines.ids, outlines.starts, outlines.points + step)


def centred_in(outlines: Outlines, region: Region) -> Outlines:
    lowest, highest = _extents(outlines)
    centres = (lowest + highest) // 2 - (region.x, region.y)
    return _only(outlines, ((centres >= 0) & (centres < (region.width, region.height))).all(axis=1))


def whole_in(outlines: Outlines, width: int, height: int) -> Outlines:
    lowest, highest = _extents(outlines)
    return _only(outlines, np.asarray(((lowest >= 0) & (highest < (width, height))).all(axis=1)))


def joined(parts: Sequence[Outlines]) -> Outlines:
    """Numbered afresh from 1."""
    firsts = np.concatenate([np.diff(part.ids, prepend=-1) != 0 for part in parts])
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    points = np.concatenate([part.points for part in parts])
    return Outlines(firsts.cumsum(dtype=np.int32), lengths.cumsum(dtype=np.int32), points)


def _extents(outlines: Outlines) -> tuple[np.ndarray, np.ndarray]:
    starts = outlines.starts[:-1]
    return np.minimum.reduceat(outlines.points, starts), np.maximum.reduceat(outlines.points, starts)


def _only(outlines: Outlines, kept: np.ndarray) -> Outlines:
    lengths = np.diff(outlines.starts)
    starts = np.append(0, lengths[kept]).cumsum(dtype=np.int32)
    return Outlines(outlines.ids[kept], starts, outlines.points[np.repeat(kept, lengths)])
