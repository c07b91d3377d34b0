"""Follows a hand-moved stage from one live frame to the next."""

import itertools
from collections.abc import Iterator

import cv2
import msgspec
import numpy as np

from station.imaging.frame import Frame
from station.imaging.landmarks import summit
from station.imaging.resize import rescale

SIDE = 256  # of the thumbnails that are compared
LEAST_TISSUE = 0.1  # with less in view, dust on the sensor is all that there is to follow
AGREEMENT = 0.5
LEAST_SHARED = 0.25
NEW_KEY_BEYOND = 0.2  # of a side. Shifts are measured from a key frame, so that a slow stage does not drift
DUST_MEMORY = 20  # key frames
_LOG = np.log(np.arange(256, dtype=np.float32) + 24)


class Track(msgspec.Struct, frozen=True):
    """Where a frame's corner is, in its own pixels, from where its run of unbroken tracking began."""

    run: int
    x: float
    y: float
    travelled: float  # in field widths
    speed: float  # field widths a second

    @property
    def corner(self) -> complex:
        return complex(self.x, self.y)


class Tracker:
    def __init__(self) -> None:
        self._key: np.ndarray | None = None
        self._key_corner, self._previous = 0j, np.zeros((0, 0), np.float32)
        self._last, self._last_taken = Track(0, 0, 0, 0, 0), 0.0
        self._optics: object = None
        self._dust, self._keys_seen = np.zeros((0, 0), np.float32), 0

    def follow(self, frame: Frame, tissue: float) -> Track | None:
        """None on blank glass. A jump, a blur or a change of objective begins a new run."""
        if (optics := (frame.rgb.shape, frame.mpp, frame.objective)) != self._optics:
            self._optics, self._key, self._keys_seen = optics, None, 0
        if tissue < LEAST_TISSUE:
            self._key = None
            return None
        detail, last, (height, width) = _detail(frame.rgb), self._last, frame.rgb.shape[:2]
        shift = None if self._key is None else _shift(self._clean(self._key), self._clean(detail))
        if shift is None and self._key is not None and self._key is not self._previous:
            # A rolling shutter shears the view as the stage gathers speed, but the last frame is alike.
            self._key, self._key_corner = self._previous, last.corner
            shift = _shift(self._clean(self._key), self._clean(detail))
        self._previous = detail
        if shift is None:
            self._key, self._key_corner, self._last = detail, 0j, Track(last.run + 1, 0, 0, 0, float("inf"))
        else:
            across, down = shift.real / detail.shape[1], shift.imag / detail.shape[0]
            corner = self._key_corner + complex(across * width, down * height)
            step = abs(corner - last.corner) / width
            speed = step / max(frame.taken - self._last_taken, 1e-3)
            self._last = Track(last.run, corner.real, corner.imag, last.travelled + step, speed)
            if max(abs(across), abs(down)) > NEW_KEY_BEYOND:
                self._learn_dust(detail)
                self._key, self._key_corner = detail, corner
        self._last_taken = frame.taken
        return self._last

    def _learn_dust(self, detail: np.ndarray) -> None:
        """What stays in place while the slide moves is on the sensor or in the optics."""
        self._keys_seen += 1
        if self._keys_seen == 1:
            self._dust = np.zeros_like(detail)
        self._dust += (detail - self._dust) / min(self._keys_seen, DUST_MEMORY)

    def _clean(self, detail: np.ndarray) -> np.ndarray:
        return detail - self._dust if self._keys_seen >= DUST_MEMORY / 2 else detail


def _detail(rgb: np.ndarray) -> np.ndarray:
    """Vignetting is a slow change in the logarithm, so it goes with the local mean."""
    small = rescale(cv2.extractChannel(rgb, 1), min(SIDE / max(rgb.shape[:2]), 1))
    level = cv2.GaussianBlur(cv2.LUT(small, _LOG), (5, 5), 0.8)
    detail = level - cv2.blur(level, (11, 11))
    return detail / (cv2.blur(np.abs(detail), (21, 21)) + 0.01)  # so that one dark speck counts for little


def _shift(key: np.ndarray, view: np.ndarray) -> complex | None:
    """Where the view's corner lies in the key frame. Dust agrees at no shift, so movement is tried first."""
    found = sorted(_proposals(key, view), key=lambda each: abs(each) < 1.5)
    return next((each for each in found if _agreement(key, view, each) >= AGREEMENT), None)


def _proposals(key: np.ndarray, view: np.ndarray) -> Iterator[complex]:
    height, width = (cv2.getOptimalDFTSize(side) for side in key.shape)
    spectra = [
        cv2.dft(
            cv2.copyMakeBorder(each, 0, height - len(each), 0, width - each.shape[1], cv2.BORDER_CONSTANT)
        )
        for each in (key, view)
    ]
    surface = cv2.idft(cv2.mulSpectrums(spectra[0], spectra[1], 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT)
    for _ in range(2):
        column, row = cv2.minMaxLoc(surface)[3]
        across, down = (np.arange(at - 1, at + 2) % side for at, side in ((column, width), (row, height)))
        x, y = column + float(summit(*surface[row, across])), row + float(summit(*surface[down, column]))
        yield from itertools.starmap(complex, itertools.product((x, x - width), (y, y - height)))
        surface[np.ix_(np.arange(row - 5, row + 6) % height, np.arange(column - 5, column + 6) % width)] = 0


def _agreement(key: np.ndarray, view: np.ndarray, shift: complex) -> float:
    (height, width), x, y = key.shape, round(shift.real), round(shift.imag)
    if max(width - abs(x), 0) * max(height - abs(y), 0) < LEAST_SHARED * key.size:
        return 0.0
    first = key[max(y, 0) : height + min(y, 0), max(x, 0) : width + min(x, 0)]
    second = view[max(-y, 0) : height + min(-y, 0), max(-x, 0) : width + min(-x, 0)]
    return float(np.einsum("ij,ij", first, second) / (cv2.norm(first) * cv2.norm(second) + 1e-9))
