"""A drawn, endless H&E section of papillary urothelium whose nuclei are known.

Everything is a function of position and seed, so tiles are drawn apart and meet without seams.
Smooth waves lay out epithelium, stroma and glass; nuclei are scattered by hashing the cells of a grid.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from station.errors import StationError
from station.imaging.outlines import SUBPIXEL_BITS
from station.workflows.tissue.features import EPITHELIAL, LYMPHOCYTE, STROMAL

TILE = 256
MARGIN = 4  # pixels drawn round a tile so that blurring leaves no seam
CACHED_TILES = 96  # 19 MB; a 1920×1080 view touches up to 54
GRID_UM = 6.5  # each square of the grid offers one nucleus
REACH = 3  # squares within which two nuclei can collide
ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
STROMA_BELOW = -0.6  # the level of the layout waves at the basement membrane
GLASS_BELOW = -1.1
# Optical density of each stain in red, green and blue.
HAEMATOXYLIN, EOSIN = (0.72, 0.86, 0.36), (0.10, 0.92, 0.36)


class Grade(NamedTuple):
    radius_um: float
    size_spread: float
    elongation: float
    irregularity: float
    disorder: float  # how far nuclei turn from the epithelium's grain, in radians
    darkness: float
    clumping: float
    nucleoli: float  # the share of nuclei that show one


GRADES = {
    "low grade": Grade(3.7, 0.09, 1.45, 0.025, 0.3, 0.80, 0.16, 0.1),
    "high grade": Grade(4.9, 0.20, 1.30, 0.065, 1.3, 0.98, 0.34, 0.55),
}


class Nuclei(NamedTuple):
    ids: np.ndarray  # (n,), the same in every tile
    outlines_um: np.ndarray  # (n, len(ANGLES), 2)
    types: np.ndarray  # (n,) indices into `features.TYPES`
    darkness: np.ndarray  # (n,)
    nucleoli_um: np.ndarray  # (m, 2)


def _uniform(columns: np.ndarray, rows: np.ndarray, salt: np.ndarray | int) -> np.ndarray:
    """A repeatable number in [0, 1) for each lattice point."""
    bits = (columns * 0x1B873593 + rows * 0x2C1B3C6D + salt * 0x297A2D39).astype(np.uint32)
    for multiplier in (0x7FEB352D, 0x846CA68B):
        bits ^= bits >> 16
        bits *= np.uint32(multiplier)
    return (bits >> 8).astype(np.float32) / 2**24


class Waves:
    """A smooth random landscape of unit variance, with a summit in the first view."""

    def __init__(self, random: np.random.Generator, wavelength_um: float, count: int = 9):
        directions = (np.arange(count) + random.random(count)) * np.pi / count
        wavenumbers = 2 * np.pi / (wavelength_um * random.uniform(0.6, 1.6, count))
        self.across, self.down = wavenumbers * np.cos(directions), wavenumbers * np.sin(directions)
        self.phases = random.uniform(-1.5, 1.5, count) - 190 * self.across - 140 * self.down
        self.amplitude = math.sqrt(2 / count)

    def over(self, x_um: np.ndarray, y_um: np.ndarray) -> np.ndarray:
        """The height on the grid of those columns and rows."""
        columns = np.exp(1j * (np.outer(self.across, x_um) + self.phases[:, None])).astype(np.complex64)
        rows = np.exp(1j * np.outer(y_um, self.down)).astype(np.complex64)
        return (rows @ columns).real * self.amplitude

    def at(self, x_um: np.ndarray, y_um: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The height at those points, and the direction of the slope."""
        phases = x_um[..., None] * self.across + y_um[..., None] * self.down + self.phases
        sines = np.sin(phases)
        return np.cos(phases).sum(-1) * self.amplitude, np.arctan2(sines @ self.down, sines @ self.across)


class TissueSlide:
    classes = tuple(GRADES)
    mpp = 0.5

    def __init__(self, label: str, seed: int, grade: Grade | None = None):
        self.label = label
        random = np.random.default_rng([seed, self.classes.index(label)])
        spread = np.array([0.06, 0.15, 0.05, 0.2, 0.2, 0.08, 0.15, 0.2])  # between patients
        self._grade = Grade(*(np.array(grade or GRADES[label]) * np.exp(random.normal(0, spread))).tolist())
        stains = np.array([HAEMATOXYLIN, EOSIN]) * random.uniform(0.88, 1.12, (2, 1))
        self._stains = (stains + random.normal(0, 0.02, (2, 3))).T.astype(np.float32)
        self._layout, self._section = Waves(random, 330), Waves(random, 3000)
        self._salt = int(random.integers(2**24)) * 64
        self._cached_tile = lru_cache(CACHED_TILES)(self._paint)

    def view(self, x_um: float, y_um: float, width: int, height: int, mpp: float) -> np.ndarray:
        return _assemble(self._cached_tile, x_um, y_um, np.empty((height, width, 3), np.uint8), mpp)

    def truth(self, x_um: float, y_um: float, width: int, height: int, mpp: float) -> np.ndarray:
        ids = _assemble(self._label, x_um, y_um, np.empty((height, width), np.int32), mpp)
        return np.searchsorted(np.union1d(ids, [0]), ids).astype(np.int32)

    def nuclei(self, x_um: np.ndarray, y_um: np.ndarray) -> Nuclei:
        """Those that may touch the span of these columns and rows."""
        grade, border = self._grade, 2 * REACH + 1
        columns, rows = np.meshgrid(
            *(
                np.arange(int(um[0] // GRID_UM) - border, int(um[-1] // GRID_UM) + border)
                for um in (x_um, y_um)
            )
        )
        dice = _uniform(columns, rows, self._salt + np.arange(16)[:, None, None])
        x, y = (columns + dice[0]) * GRID_UM, (rows + dice[1]) * GRID_UM
        level, slope = self._layout.at(x, y)
        epithelial = level > STROMA_BELOW + 0.08
        lymphocyte = dice[2] < np.where(epithelial, 0.008, 0.035)
        fibroblast = (level < STROMA_BELOW - 0.1) & (dice[2] > 0.94)
        present = (epithelial | lymphocyte | fibroblast) & (self._section.at(x, y)[0] > GLASS_BELOW + 0.02)

        kinds = [lymphocyte, fibroblast]
        size = np.exp(grade.size_spread * (dice[3] + dice[4] - 1) * math.sqrt(6))
        radius = np.select(kinds, [2.5, 2.4], np.minimum(grade.radius_um * size, 8))
        stretch = np.sqrt(np.select(kinds, [1.05, 2.8], 1 + (grade.elongation - 1) * (0.3 + 1.4 * dice[5])))
        turn = slope + np.where(fibroblast, np.pi / 2, grade.disorder * (2 * dice[6] - 1))
        darkness = np.select(
            kinds, [1.75, 1.15], grade.darkness * (1 + 2.5 * grade.size_spread * (dice[7] - 0.5))
        )
        kept = _without_collisions(x, y, radius * stretch**0.5, np.where(present, dice[8] + lymphocyte, -1))

        dice, radius, stretch = dice[:, kept, None], radius[kept, None], stretch[kept, None]
        bumps = sum(np.cos(lobes * ANGLES + 7 * dice[7 + lobes]) * 3 / lobes for lobes in (3, 4, 5))
        shape = (np.cos(ANGLES) * stretch + 1j * np.sin(ANGLES) / stretch) * (
            1 + grade.irregularity * bumps * dice[9]
        )
        centres = (x + 1j * y)[kept, None]
        outlines = centres + radius * shape * np.exp(1j * turn[kept, None])
        spots = centres + 0.4 * radius * dice[13] * np.exp(7j * dice[14])
        spots = spots[(dice[15, :, 0] < grade.nucleoli) & ~(lymphocyte | fibroblast)[kept], 0]
        ids = (rows[kept] % 2**15) * 2**15 + columns[kept] % 2**15 + 1
        types = np.select(kinds, [LYMPHOCYTE, STROMAL], EPITHELIAL)[kept]
        return Nuclei(ids, _as_points(outlines), types, darkness[kept], _as_points(spots))

    def _noise(self, x_um: np.ndarray, y_um: np.ndarray, grain_um: float, salt: int) -> np.ndarray:
        """Blotches of that size, from -1 to 1."""
        step = (x_um[1] - x_um[0]) / grain_um
        columns, rows = (
            np.arange(int(um[0] // grain_um), int(um[-1] // grain_um) + 2) for um in (x_um, y_um)
        )
        lattice = 2 * _uniform(columns, rows[:, None], self._salt + 32 + salt) - 1
        place = np.array(
            [[step, 0, x_um[0] / grain_um - columns[0]], [0, step, y_um[0] / grain_um - rows[0]]]
        )
        return cv2.warpAffine(
            lattice, place, (len(x_um), len(y_um)), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )

    def _label(self, column: int, row: int, mpp: float) -> np.ndarray:
        x_um, y_um = _centres_um(column, mpp), _centres_um(row, mpp)
        nuclei = self.nuclei(x_um, y_um)
        labels = np.zeros((len(y_um), len(x_um)), np.int32)
        outlines = _in_pixels(nuclei.outlines_um, x_um, y_um)
        for nucleus_id, outline in zip(nuclei.ids.tolist(), outlines, strict=True):
            cv2.fillPoly(labels, [outline], nucleus_id, shift=SUBPIXEL_BITS)
        return labels[MARGIN:-MARGIN, MARGIN:-MARGIN]

    def _paint(self, column: int, row: int, mpp: float) -> np.ndarray:
        x_um, y_um = _centres_um(column, mpp), _centres_um(row, mpp)
        fine, clumps, mottle, patches = (
            self._noise(x_um, y_um, grain_um, salt) for salt, grain_um in enumerate((0.7, 1.3, 3.7, 11.0))
        )
        level = self._layout.over(x_um, y_um)
        stroma = np.clip((STROMA_BELOW - level) * 25 + mottle, 0, 1)
        fibres = np.sin(level * 110 + 6 * patches + 2.2 * mottle) * (0.7 + 0.4 * clumps)
        section = np.clip((self._section.over(x_um, y_um) - GLASS_BELOW) * 400 + patches, 0, 1)
        haematoxylin = (0.19 + 0.05 * patches + 0.04 * mottle + 0.04 * clumps) * (1 - 0.7 * stroma)
        eosin = (
            0.33
            + 0.08 * mottle
            + 0.05 * patches
            + 0.07 * fine
            + stroma * (0.16 * fibres + 0.08 * patches + 0.03)
        )

        nuclei = self.nuclei(x_um, y_um)
        darkness = np.zeros_like(level)
        for outline, dark in zip(
            _in_pixels(nuclei.outlines_um, x_um, y_um), nuclei.darkness.tolist(), strict=True
        ):
            cv2.fillPoly(darkness, [outline], dark, shift=SUBPIXEL_BITS)
        inside = (darkness > 0).astype(np.float32)
        near = cv2.GaussianBlur(inside, (5, 5), 0.6 / mpp)
        chromatin = 0.92 + self._grade.clumping * (clumps + 0.5 * mottle) + 0.16 * fine + 0.9 * (1 - near)
        nucleolus_radius = round(0.9 / mpp * 2**SUBPIXEL_BITS)
        for centre in _in_pixels(nuclei.nucleoli_um, x_um, y_um).tolist():
            cv2.circle(chromatin, centre, nucleolus_radius, 1.8, cv2.FILLED, shift=SUBPIXEL_BITS)

        cytoplasm = section * (1 - inside) * (1 - near)  # paler round each nucleus
        amounts = cv2.merge(
            [haematoxylin * cytoplasm + darkness * chromatin, eosin * cytoplasm + 0.25 * inside]
        )
        density = cv2.transform(cv2.GaussianBlur(amounts, (5, 5), 0.28 / mpp), -self._stains)
        return cv2.convertScaleAbs(cv2.exp(density)[MARGIN:-MARGIN, MARGIN:-MARGIN], alpha=242)


def _without_collisions(x: np.ndarray, y: np.ndarray, radius: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """Matérn's thinning: a nucleus stays unless it would overlap one of higher rank."""
    window = (2 * REACH + 1,) * 2
    others = np.lib.stride_tricks.sliding_window_view(np.stack([x, y, radius, rank]), window, axis=(1, 2))
    inner = (slice(REACH, -REACH),) * 2
    own = [each[inner][..., None, None] for each in (x, y, radius, rank)]
    touching = (others[0] - own[0]) ** 2 + (others[1] - own[1]) ** 2 < (others[2] + own[2] + 0.5) ** 2
    kept = np.zeros(x.shape, bool)
    kept[inner] = (rank[inner] >= 0) & ~(touching & (others[3] > own[3])).any(axis=(2, 3))
    return kept


def _as_points(numbers: np.ndarray) -> np.ndarray:
    return np.stack([numbers.real, numbers.imag], axis=-1)


def _centres_um(tile: int, mpp: float) -> np.ndarray:
    return (np.arange(tile * TILE - MARGIN, (tile + 1) * TILE + MARGIN) + 0.5) * mpp


def _in_pixels(points_um: np.ndarray, x_um: np.ndarray, y_um: np.ndarray) -> np.ndarray:
    return np.rint((points_um - (x_um[0], y_um[0])) / (x_um[1] - x_um[0]) * 2**SUBPIXEL_BITS).astype(np.int32)


def _assemble(
    tile_at: Callable[[int, int, float], np.ndarray], x_um: float, y_um: float, out: np.ndarray, mpp: float
) -> np.ndarray:
    left, top, (height, width) = round(x_um / mpp), round(y_um / mpp), out.shape[:2]
    for row in range(top // TILE, (top + height - 1) // TILE + 1):
        for column in range(left // TILE, (left + width - 1) // TILE + 1):
            x, y = column * TILE - left, row * TILE - top
            part = tile_at(column, row, mpp)[max(-y, 0) : height - y, max(-x, 0) : width - x]
            out[max(y, 0) : y + TILE, max(x, 0) : x + TILE] = part
    return out


def build(label: str | None, seed: int) -> TissueSlide:
    if label is not None and label not in GRADES:
        raise StationError(f"no simulated tissue is {label!r}: expected {' or '.join(GRADES)}")
    return TissueSlide(label or "high grade", seed)
