"""Finds where a field repeats or overlaps an earlier one, so that nothing is counted twice."""

import cmath
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from station.imaging.frame import Frame
from station.imaging.landmarks import propose_turns
from station.imaging.placement import Placement as Placement
from station.imaging.resize import rescale
from station.imaging.thumbnail_match import (
    SMALLEST_SIDE,
    THUMBNAIL_SIDE,
    Match,
    View,
    match_shifted,
    match_turned,
)


class Signature(msgspec.Struct, frozen=True, dict=True):
    thumbnail: np.ndarray  # grey uint8
    width: int
    height: int
    mpp: float | None

    @cached_property
    def _views(self) -> dict[tuple[int, int], View]:
        return {}

    def view(self, size: tuple[int, int]) -> View:
        """It is kept in memory, which makes comparing this field again quick."""
        if size not in self._views:
            self._views[size] = View(self.thumbnail, size)
        return self._views[size]


class _Pair(NamedTuple):
    """An earlier field at one of the scales that it may have."""

    number: int
    zoom: float
    new: View
    earlier: View


def signature_of(frame: Frame) -> Signature:
    height, width = frame.rgb.shape[:2]
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    return Signature(rescale(grey, min(THUMBNAIL_SIDE / max(width, height), 0.75)), width, height, frame.mpp)


def locate_all(new: Signature, earlier: Sequence[Signature]) -> list[Placement | None]:
    """Where each earlier field lies in the new one, if it shares tissue with it."""
    pairs = [pair for number, each in enumerate(earlier) for pair in _pairs(new, each, number)]
    found: dict[int, Placement] = {}
    for pair in pairs:
        if pair.number not in found and (match := match_shifted(pair.new, pair.earlier)):
            found[pair.number] = _placement(new, earlier[pair.number], pair, match)
    for view in dict.fromkeys(pair.new for pair in pairs):
        if not (rest := [pair for pair in pairs if pair.new is view and pair.number not in found]):
            continue
        for row, turn, shift in propose_turns(view.landmarks, [pair.earlier.landmarks for pair in rest]):
            if match := match_turned(view, (pair := rest[row]).earlier, turn, shift):
                found.setdefault(pair.number, _placement(new, earlier[pair.number], pair, match))
    return [found.get(number) for number in range(len(earlier))]


def _pairs(new: Signature, earlier: Signature, number: int) -> Iterator[_Pair]:
    for zoom in _zooms(new, earlier):
        width, height = earlier.width * zoom, earlier.height * zoom
        pitch = max(new.width / new.thumbnail.shape[1], width / earlier.thumbnail.shape[1])  # in new pixels
        size = round(new.width / pitch), round(new.height / pitch)
        earlier_size = round(width / pitch), round(height / pitch)
        if min(*size, *earlier_size) >= SMALLEST_SIDE:
            yield _Pair(number, zoom, new.view(size), earlier.view(earlier_size))


def _zooms(new: Signature, earlier: Signature) -> Iterator[float]:
    """The sizes that an earlier pixel may have, in new pixels."""
    stated = earlier.mpp / new.mpp if earlier.mpp and new.mpp else 1.0
    yield stated
    # The same view again, saved at another size or under another stated scale.
    resized = new.width / earlier.width
    if abs(resized * earlier.height - new.height) < 2 and not math.isclose(resized, stated, rel_tol=0.002):
        yield resized


def _placement(new: Signature, earlier: Signature, pair: _Pair, match: Match) -> Placement:
    width, height = earlier.width * pair.zoom, earlier.height * pair.zoom
    left = match.centre.real * new.width / pair.new.size[0] - width / 2
    top = match.centre.imag * new.height / pair.new.size[1] - height / 2
    turn = math.degrees(cmath.phase(match.turn))
    return Placement(left, top, left + width, top + height, pair.zoom, new.width, new.height, turn)
