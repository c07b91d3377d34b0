"""Whether two thumbnails of one scale show the same tissue, and how one lies in the other.

Whatever proposes a position, the fine detail of the shared part must then agree throughout: cells that merely
look alike agree only in outline. Points are complex numbers, x + iy.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from station.imaging.landmarks import Landmarks, find_landmarks, summit

THUMBNAIL_SIDE = 256
SMALLEST_SIDE = 12  # thumbnail pixels, of a thumbnail and of a shared part
SMALLEST_SHARE = 0.08  # of the smaller field
PEAK_SIGMAS = 5.5
# A few red cells can agree by chance, so a small shared part must correlate better than a large one.
SHARED_PIXELS, AGREEMENT = (1000, 2000, 3000, 5000, 10_000, 20_000), (0.86, 0.82, 0.73, 0.62, 0.54, 0.48)
UNSHIFTED_AGREEMENT = 0.7  # dust and a printed scale bar agree in any two fields
TURNING_MARGIN = 0.03  # with one more freedom, chance does better
CLOSE_AGREEMENT = 0.9
USUAL_ENERGY = 0.3  # of a pixel's detail, at the least, where there is more than glass
# The edge of a section, a fold or a coverslip agrees with any other, and still does when slid along itself.
SLIDE_PX, MOST_WHEN_SLID = 4, 0.75
_SLID = np.hypot(*np.mgrid[-SLIDE_PX : SLIDE_PX + 1, -SLIDE_PX : SLIDE_PX + 1]) >= SLIDE_PX - 1
HALF_PIXEL = 0.5 + 0.5j  # from a pixel's index to its centre
FAINTEST_AGREEMENT = 0.15  # that is worth refining
REFINING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)
FAINTEST_DETAIL = 0.004  # in log brightness; what is fainter is mostly noise
LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 24)


class Match(NamedTuple):
    centre: complex  # of the earlier thumbnail, in the new one
    turn: complex  # of length one
    agreement: float


class View:
    """A thumbnail at the scale that two fields share."""

    def __init__(self, thumbnail: np.ndarray, size: tuple[int, int]):
        self.size, self.middle = size, complex(*size) / 2
        same = thumbnail.shape == size[::-1]
        self.grey = thumbnail if same else cv2.resize(thumbnail, size, interpolation=cv2.INTER_AREA)
        self._spectra: dict[tuple[int, int, int], np.ndarray] = {}

    def spectrum(self, step: int, width: int, height: int) -> np.ndarray:
        """Of every `step`th pixel's detail, padded to that size."""
        if (step, width, height) not in self._spectra:
            across, down = self.size[0] // step, self.size[1] // step
            coarse = cv2.resize(self.grey[: down * step, : across * step], (across, down))
            padded = np.zeros((height, width), np.float32)
            padded[:down, :across] = _evened_detail(cv2.LUT(coarse, LOG_LEVELS), 3)
            self._spectra[step, width, height] = cv2.dft(padded)
        return self._spectra[step, width, height]

    @cached_property
    def landmarks(self) -> Landmarks:
        return find_landmarks(cv2.LUT(self.grey, LOG_LEVELS))


@lru_cache(maxsize=2)  # too large to keep for every field of a case
def _detail(view: View) -> np.ndarray:
    return _evened_detail(cv2.GaussianBlur(cv2.LUT(view.grey, LOG_LEVELS), (5, 5), 0.8), 5)


def _evened_detail(picture: np.ndarray, side: int) -> np.ndarray:
    """Fine detail with its contrast evened out, so that faint texture counts as much as a bold edge."""
    detail = picture - cv2.blur(picture, (side, side))
    return detail / (cv2.blur(np.abs(detail), (side + 2, side + 2)) + FAINTEST_DETAIL)


def match_shifted(new: View, earlier: View) -> Match | None:
    """By phase correlation, which suits a stage that has only moved."""
    for column, row in _proposals(new, earlier):
        across = min(column + earlier.size[0], new.size[0]) - max(column, 0)
        down = min(row + earlier.size[1], new.size[1]) - max(row, 0)
        if min(across, down) < SMALLEST_SIDE or across * down < _smallest(new, earlier):
            continue
        seen, own, x, y = _refine(_detail(new), _detail(earlier), column, row)
        if _is_same(seen, own, across * down, moved=math.hypot(x, y) > 0.5):
            agreement = _correlation(seen, own)
            # A slide that was put back is a degree or so askew.
            askew = match_turned(new, earlier, 1, complex(x, y)) if agreement < CLOSE_AGREEMENT else None
            if askew and askew.agreement > agreement + TURNING_MARGIN:
                return askew
            return Match(complex(x, y) + earlier.middle, 1, agreement)
    return None


def match_turned(new: View, earlier: View, turn: complex, shift: complex) -> Match | None:
    """Refines and judges the proposal that the earlier view's pixel p lies at p × turn + shift."""
    seen, shared = _carried_back(new, earlier, turn, shift)
    if shared.sum() < _smallest(new, earlier) or _agreement(seen, earlier, shared) < FAINTEST_AGREEMENT:
        return None
    try:  # from no turn, since OpenCV reads the angle by its sine
        start = np.eye(2, 3, dtype=np.float32)
        rest = cv2.findTransformECC(_detail(earlier), seen, start, cv2.MOTION_EUCLIDEAN, REFINING, shared, 1)[
            1
        ]
    except cv2.error:  # it does not converge
        return None
    turn, shift = turn * complex(*rest[:, 0]), turn * complex(*rest[:, 2]) + shift
    seen, shared = _carried_back(new, earlier, turn, shift)
    if (size := int(shared.sum())) < _smallest(new, earlier):
        return None
    seen, own = seen * shared, _detail(earlier) * shared
    match = Match((earlier.middle - HALF_PIXEL) * turn + shift + HALF_PIXEL, turn, _correlation(seen, own))
    moved = abs(match.centre - new.middle) > 2  # the rim of an eyepiece agrees at any turn
    return match if _is_same(seen, own, size, moved, TURNING_MARGIN) else None


def _smallest(new: View, earlier: View) -> float:
    return SMALLEST_SHARE * min(math.prod(new.size), math.prod(earlier.size))


def _is_same(seen: np.ndarray, own: np.ndarray, pixels: float, moved: bool, margin: float = 0) -> bool:
    """For the detail of a shared part of so many pixels, as each view shows it. Glass is no evidence."""
    telling = min(pixels, cv2.norm(seen) * cv2.norm(own) / USUAL_ENERGY)
    needed = max(np.interp(telling, SHARED_PIXELS, AGREEMENT), 0 if moved else UNSHIFTED_AGREEMENT)
    if _correlation(seen, own) < needed + margin:
        return False
    around = cv2.matchTemplate(np.pad(seen, SLIDE_PX), own, cv2.TM_CCORR)
    return bool(around[_SLID].max() < MOST_WHEN_SLID * around.max())


def _carried_back(new: View, earlier: View, turn: complex, shift: complex) -> tuple[np.ndarray, np.ndarray]:
    """The new view's detail in the earlier view's pixels, and the mask of what both show well."""
    warp = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    new_inside, inside = (
        np.pad(np.ones(np.subtract(each.grey.shape, 4), np.uint8), 2) for each in (new, earlier)
    )
    seen = cv2.warpAffine(_detail(new), warp, earlier.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    shown = cv2.warpAffine(new_inside, warp, earlier.size, flags=cv2.WARP_INVERSE_MAP)
    return seen, cv2.bitwise_and(inside, shown)


def _agreement(seen: np.ndarray, earlier: View, shared: np.ndarray) -> float:
    return _correlation(seen * shared, _detail(earlier) * shared)


def _proposals(new: View, earlier: View) -> Iterator[tuple[int, int]]:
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


def _refine(
    new: np.ndarray, earlier: np.ndarray, x: int, y: int
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """The shared part as each shows it at the best shift near (x, y), and that shift."""
    slack = 2
    left, top = max(x, 0) + slack, max(y, 0) + slack
    right = min(x + earlier.shape[1], new.shape[1]) - slack
    bottom = min(y + earlier.shape[0], new.shape[0]) - slack
    part = earlier[top - y : bottom - y, left - x : right - x]

    def agreement(dx: int, dy: int) -> float:
        return _correlation(new[top + dy : bottom + dy, left + dx : right + dx], part)

    if agreement(0, 0) < FAINTEST_AGREEMENT:
        return new[top:bottom, left:right], part, x, y
    near = range(-slack, slack + 1)
    scores = np.array([[agreement(dx, dy) for dx in near] for dy in near])
    row, column = np.add(divmod(int(scores[1:-1, 1:-1].argmax()), 3), 1)
    dx = float(column - slack + summit(*scores[row, column - 1 : column + 2]))
    dy = float(row - slack + summit(*scores[row - 1 : row + 2, column]))
    centre = (left + right - 1) / 2 + dx, (top + bottom - 1) / 2 + dy
    return cv2.getRectSubPix(new, part.shape[::-1], centre), part, x + dx, y + dy


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    one, other = cv2.norm(first, cv2.NORM_L2SQR), cv2.norm(second, cv2.NORM_L2SQR)
    apart = cv2.norm(first, second, cv2.NORM_L2SQR)
    return (one + other - apart) / (2 * math.sqrt(one * other) + 1e-3)
