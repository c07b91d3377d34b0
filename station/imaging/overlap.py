"""Finds where a field repeats or overlaps an earlier one, so that nothing is counted twice.

A stage only shifts the view. Phase correlation of thumbnails proposes the shift, and the fine detail
of the shared part must then agree throughout: cells that merely look alike agree only in outline.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import cv2
import msgspec
import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.imaging.resize import rescale

THUMBNAIL_SIDE = 256
SMALLEST_SIDE = 12  # thumbnail pixels, of a thumbnail and of a shared part
SMALLEST_SHARE = 0.08  # of the smaller field
PEAK_SIGMAS = 5.5
# A few red cells can agree by chance, so a small shared part must correlate better than a large one.
SHARED_PIXELS, AGREEMENT = (1000, 2000, 3000, 5000, 10_000, 20_000), (0.86, 0.82, 0.73, 0.62, 0.54, 0.48)
UNSHIFTED_AGREEMENT = 0.7  # dust and a printed scale bar agree in any two fields
FAINTEST_DETAIL = 0.004  # in log brightness; what is fainter is mostly noise
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 24)


class Signature(msgspec.Struct, frozen=True):
    thumbnail: np.ndarray  # grey uint8
    width: int
    height: int
    mpp: float | None


class Placement(msgspec.Struct, frozen=True):
    """The earlier field's rectangle, in the pixels of a new field of `width` × `height`."""

    left: float
    top: float
    right: float
    bottom: float
    zoom: float  # the size of an earlier pixel
    width: int
    height: int

    @property
    def share(self) -> float:
        """How much of the new field the earlier one showed, from 0 to 1."""
        across = min(self.right, self.width) - max(self.left, 0)
        down = min(self.bottom, self.height) - max(self.top, 0)
        return across * down / (self.width * self.height)

    def covers(self, places: np.ndarray, region: Region | None = None) -> np.ndarray:
        """Which (n, 2) points x, y or (n, 4) boxes x, y, width, height lay in the earlier field.

        A box that reaches that field's border was cut there and not counted, so it is not covered.
        `region`, in the earlier field's own pixels, is the part that it was confined to.
        """
        near, far = np.array([self.left, self.top]), np.array([self.right, self.bottom])
        if region:
            corner = near + np.array([region.x, region.y]) * self.zoom
            near, far = corner, np.minimum(corner + np.array([region.width, region.height]) * self.zoom, far)
        if places.shape[1] == 2:
            return np.all((places >= near) & (places < far), axis=1)
        after_near = (places[:, :2] > near + 0.5) | (near < 0.5)
        before_far = (places[:, :2] + places[:, 2:] < far - 0.5) | (far + 0.5 > (self.width, self.height))
        return np.all(after_near & before_far, axis=1)


def sign(frame: Frame) -> Signature:
    height, width = frame.rgb.shape[:2]
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    return Signature(rescale(grey, min(THUMBNAIL_SIDE / max(width, height), 0.75)), width, height, frame.mpp)


def locate_all(new: Signature, earlier: Sequence[Signature]) -> list[Placement | None]:
    """Where each earlier field lies in the new one, if it shares tissue with it."""
    views: dict[tuple[int, int], _View] = {}
    return [
        next(filter(None, (_place(new, each, zoom, views) for zoom in _zooms(new, each))), None)
        for each in earlier
    ]


def _zooms(new: Signature, earlier: Signature) -> Iterator[float]:
    """The sizes that an earlier pixel may have, in new pixels."""
    stated = earlier.mpp / new.mpp if earlier.mpp and new.mpp else 1.0
    yield stated
    # The same view again, saved at another size or under another stated scale.
    resized = new.width / earlier.width
    if abs(resized * earlier.height - new.height) < 2 and not math.isclose(resized, stated, rel_tol=0.002):
        yield resized


class _View:
    """A thumbnail at the scale that two fields share."""

    def __init__(self, thumbnail: np.ndarray, size: tuple[int, int]):
        self.size = size
        self._grey = thumbnail if thumbnail.shape == size[::-1] else _resized(thumbnail, size)
        self._spectra: dict[tuple[int, int, int], np.ndarray] = {}
        self._detail: np.ndarray | None = None

    def spectrum(self, step: int, width: int, height: int) -> np.ndarray:
        """Of every `step`th pixel's detail, padded to that size."""
        if (step, width, height) not in self._spectra:
            across, down = self.size[0] // step, self.size[1] // step
            coarse = cv2.resize(self._grey[: down * step, : across * step], (across, down))
            padded = np.zeros((height, width), np.float32)
            padded[:down, :across] = _evened_detail(cv2.LUT(coarse, LOG_LEVELS), 3)
            self._spectra[step, width, height] = cv2.dft(padded)
        return self._spectra[step, width, height]

    @property
    def detail(self) -> np.ndarray:
        if self._detail is None:
            self._detail = _evened_detail(cv2.GaussianBlur(cv2.LUT(self._grey, LOG_LEVELS), (5, 5), 0.8), 5)
        return self._detail


def _resized(thumbnail: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(thumbnail, size, interpolation=cv2.INTER_AREA)


def _evened_detail(picture: np.ndarray, side: int) -> np.ndarray:
    """Fine detail with its contrast evened out, so that faint texture counts as much as a bold edge."""
    detail = picture - cv2.blur(picture, (side, side))
    return detail / (cv2.blur(np.abs(detail), (side + 2, side + 2)) + FAINTEST_DETAIL)


def _place(
    new: Signature, earlier: Signature, zoom: float, views: dict[tuple[int, int], _View]
) -> Placement | None:
    width, height = earlier.width * zoom, earlier.height * zoom
    pitch = max(new.width / new.thumbnail.shape[1], width / earlier.thumbnail.shape[1])  # in new pixels
    size = round(new.width / pitch), round(new.height / pitch)
    earlier_size = round(width / pitch), round(height / pitch)
    if min(*size, *earlier_size) < SMALLEST_SIDE:
        return None
    if size not in views:
        views[size] = _View(new.thumbnail, size)
    view, earlier_view = views[size], _View(earlier.thumbnail, earlier_size)
    smallest = SMALLEST_SHARE * min(math.prod(size), math.prod(earlier_size))
    for column, row in _proposals(view, earlier_view):
        across = min(column + earlier_size[0], size[0]) - max(column, 0)
        down = min(row + earlier_size[1], size[1]) - max(row, 0)
        if min(across, down) < SMALLEST_SIDE or across * down < smallest:
            continue
        agreement, x, y = _refine(view.detail, earlier_view.detail, column, row)
        needed = np.interp(across * down, SHARED_PIXELS, AGREEMENT)
        if agreement >= needed and (agreement >= UNSHIFTED_AGREEMENT or math.hypot(x, y) > 0.5):
            left, top = x * new.width / size[0], y * new.height / size[1]
            return Placement(left, top, left + width, top + height, zoom, new.width, new.height)
    return None


def _proposals(new: _View, earlier: _View) -> Iterator[tuple[int, int]]:
    """Where the earlier view's corner may lie. The correlation wraps round, so a peak has four readings."""
    step = 2 if min(max(new.size), max(earlier.size)) > THUMBNAIL_SIDE / 2 else 1
    width, height = (
        cv2.getOptimalDFTSize(max(pair) // step) for pair in zip(new.size, earlier.size, strict=True)
    )
    cross = cv2.mulSpectrums(
        new.spectrum(step, width, height), earlier.spectrum(step, width, height), 0, conjB=True
    )
    surface = cv2.idft(cross, flags=cv2.DFT_REAL_OUTPUT)
    chance = PEAK_SIGMAS * cv2.norm(surface) / math.sqrt(surface.size)
    for _ in range(2):  # dust on the sensor makes a peak of its own, at no shift
        _, peak, _, (column, row) = cv2.minMaxLoc(surface)
        if peak <= chance:
            return
        yield from itertools.product(
            (column * step, (column - width) * step), (row * step, (row - height) * step)
        )
        surface[np.ix_(np.arange(row - 1, row + 2) % height, np.arange(column - 1, column + 2) % width)] = 0


def _refine(new: np.ndarray, earlier: np.ndarray, x: int, y: int) -> tuple[float, float, float]:
    """The correlation of the shared part at the best shift near (x, y), and that shift."""
    slack = 2
    left, top = max(x, 0) + slack, max(y, 0) + slack
    right = min(x + earlier.shape[1], new.shape[1]) - slack
    bottom = min(y + earlier.shape[0], new.shape[0]) - slack
    part = earlier[top - y : bottom - y, left - x : right - x]

    def agreement(dx: int, dy: int) -> float:
        return _correlation(new[top + dy : bottom + dy, left + dx : right + dx], part)

    if agreement(0, 0) < 0.15:
        return 0.0, x, y
    near = range(-slack, slack + 1)
    scores = np.array([[agreement(dx, dy) for dx in near] for dy in near])
    row, column = np.add(divmod(int(scores[1:-1, 1:-1].argmax()), 3), 1)
    dx = float(column - slack + _summit(*scores[row, column - 1 : column + 2]))
    dy = float(row - slack + _summit(*scores[row - 1 : row + 2, column]))
    centre = (left + right - 1) / 2 + dx, (top + bottom - 1) / 2 + dy
    return _correlation(cv2.getRectSubPix(new, part.shape[::-1], centre), part), x + dx, y + dy


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    one, other = cv2.norm(first, cv2.NORM_L2SQR), cv2.norm(second, cv2.NORM_L2SQR)
    apart = cv2.norm(first, second, cv2.NORM_L2SQR)
    return (one + other - apart) / (2 * math.sqrt(one * other) + 1e-3)


def _summit(before: float, at: float, after: float) -> float:
    """Where the parabola through three neighbouring values peaks."""
    return float(np.clip((after - before) / (2 * max(2 * at - before - after, 1e-6)), -1, 1))
