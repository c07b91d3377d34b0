"""Sharpness that depends neither on the stain nor on what the picture shows.

In a sharp specimen, detail is about as strong at each size as at twice that size. Blur makes it fall
away, by up to a factor of four an octave. The measure is that fall, in doublings an octave (0 to 2),
taken at every half octave after the sensor's noise is subtracted.
"""

from itertools import pairwise

import cv2
import numpy as np

SMALLEST_SIDE = 16
SMALLEST_BLOCK, MOST_BLOCKS = 96, 4
HALF_OCTAVES = 14
STEPS = 16  # to a grey level, in 16-bit integers, which are faster than floats
# What white noise of unit variance adds to the energy of the first half octaves.
NOISE_ENERGY = np.array([20.0, 0.406, 0.636, 0.0448, 0.104, 0.0095])
NOISE_GAIN = 36  # of the second difference across and down, which leaves little but noise

# The steepest fall of a sharp picture: for detail the size of chromatin, and for anything finer.
SHARP_FALL, SHARP_FINE_FALL = 1.15, 1.4
CHROMATIN_UM = (0.3, 0.5)
# With coarse pixels, 1 µm of blur shows only in the first octave, and less and less.
COARSE_MPP, COARSE_FALL = (0.5, 0.75, 1.0, 1.6), (SHARP_FALL, 1.0, 0.8, 0.35)


def sharpness(grey: np.ndarray, mpp: float | None) -> float:
    """From 0 to 1; below 0.5 the picture is out of focus. `grey` is uint8, 32 pixels a side or more."""
    energies = _energies(grey)
    falls = _weighted_median(np.log2(energies[2:] / energies[:-2]) / 2, np.sqrt(energies[2:]))
    if mpp:
        sizes_um = mpp * 2 ** (np.arange(len(falls)) / 2)
        allowed = np.interp(sizes_um, CHROMATIN_UM, (SHARP_FINE_FALL, SHARP_FALL))
        allowed[0] = min(allowed[0], np.interp(mpp, COARSE_MPP, COARSE_FALL, left=np.inf))
    else:
        # Detail is strongest at the size of nuclei, and chromatin lies two octaves below that.
        coarser = np.append(falls, np.ones(4))[4:]
        allowed = np.interp(coarser, (0.0, 0.3), (SHARP_FALL, SHARP_FINE_FALL))
        allowed[0] = SHARP_FINE_FALL  # many cameras are soft from one pixel to the next
    return float(np.clip(0.5 + 0.6 * (allowed - falls).min(), 0, 1))


def _energies(grey: np.ndarray) -> np.ndarray:
    """(half octaves, blocks): the mean square Laplacian, less the noise's part."""
    blocks = min(max(min(grey.shape) // SMALLEST_BLOCK, 1), MOST_BLOCKS)
    level = np.multiply(grey, STEPS, dtype=np.int16)
    noise = np.median(_mean_squares(cv2.Sobel(grey, cv2.CV_16S, 2, 2), blocks)) * STEPS**2 / NOISE_GAIN
    rows: list[list[float]] = []
    while min(level.shape) >= SMALLEST_SIDE and len(rows) < HALF_OCTAVES:
        detail = _laplacian(level)
        rows += [_mean_squares(each, blocks) for each in (detail, cv2.GaussianBlur(detail, (3, 3), 0))]
        level = cv2.pyrDown(level)
    energies = np.array(rows)
    fine = energies[: len(NOISE_ENERGY)]
    np.maximum(fine - noise * NOISE_ENERGY[: len(fine), None], 0.15 * fine, out=fine)
    return energies + 0.03


def _laplacian(level: np.ndarray) -> np.ndarray:
    """Without the border. OpenCV's own is slower on 16-bit pictures."""
    detail = level[1:-1, 1:-1] * -4
    for neighbour in (level[:-2, 1:-1], level[2:, 1:-1], level[1:-1, :-2], level[1:-1, 2:]):
        detail += neighbour
    return detail


def _mean_squares(detail: np.ndarray, blocks: int) -> list[float]:
    down, across = ([side * each // blocks for each in range(blocks + 1)] for side in detail.shape)
    return [
        cv2.norm(detail[top:bottom, left:right], cv2.NORM_L2SQR) / ((bottom - top) * (right - left))
        for top, bottom in pairwise(down)
        for left, right in pairwise(across)
    ]


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Along each row. Blank blocks weigh little, and one sharp scale bar or speck of dust is outvoted."""
    order, rows = np.argsort(values, axis=1), np.arange(len(values))
    running = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    return values[rows, order[rows, (running < running[:, -1:] / 2).sum(axis=1)]]
