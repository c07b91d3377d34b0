"""Chromatin texture: the grey histogram's moments and Haralick's 14 features, inside each nucleus alone."""

import cv2
import numpy as np

from station.support.kernels import float_kernel
from station.workflows.tissue.shape import Census

LEVELS = 16
_NEAR, _FAR = 1, 3  # the paper's two distances, in samples
_BATCH = 384  # nuclei whose matrices fit the processor's cache

_I, _J = np.divmod(np.arange(LEVELS**2), LEVELS)
_SUMS, _GREYS = np.arange(2 * LEVELS - 1, dtype=np.float32), np.arange(LEVELS, dtype=np.float32)
# A flattened matrix times this gives the distributions of i, of |i - j| and of i + j.
_MARGINALS = np.hstack(
    [_I[:, None] == _GREYS, abs(_I - _J)[:, None] == _GREYS, (_I + _J)[:, None] == _SUMS], dtype=np.float32
)


def texture_features(grey: np.ndarray, labels: np.ndarray, census: Census, step: float) -> np.ndarray:
    """(n, 32): mean, variance, skewness and kurtosis of grey, then `haralick` at distances 1 and 3.

    Each nucleus is sampled every `step` pixels, so that texture is read at one scale on any camera.
    """
    if step > 2:  # up to 2, interpolation between four pixels is blur enough
        grey = cv2.GaussianBlur(grey, (0, 0), np.sqrt((step**2 - 4) / 12))
    room = int((census.boxes[:, 2:] / step + 2 + 2 * _FAR).prod(1).max(initial=0))
    patch, inside = np.empty(room, np.uint8), np.empty(room, np.uint32)
    result = np.empty((len(census.ids), 32), np.float32)
    for start in range(0, len(result), _BATCH):
        rows = slice(start, start + _BATCH)
        ids, boxes = census.ids[rows], census.boxes[rows]
        matrices = np.zeros((len(ids), 2, LEVELS**2), np.float32)
        moments = np.zeros((len(ids), 4))
        tallies = np.empty(LEVELS * (LEVELS + 1), np.uint32)
        _co_occurrences(grey, labels, ids, boxes, float(step), patch, inside, tallies, moments, matrices)
        one_way = matrices.reshape(-1, LEVELS, LEVELS)
        result[rows, :4] = moments
        result[rows, 4:] = haralick(one_way + one_way.transpose(0, 2, 1)).reshape(len(ids), -1)
    return result


def haralick(matrices: np.ndarray) -> np.ndarray:
    """(n, 14) from (n, 16, 16) symmetric co-occurrence counts: Haralick et al. (1973), f1 to f14, in nats."""
    flat = matrices.reshape(len(matrices), -1)
    p = flat / np.maximum(flat.sum(1, keepdims=True), 1e-12)
    of_grey, of_difference, of_sum = np.split(p @ _MARGINALS, [LEVELS, 2 * LEVELS], axis=1)
    variance, contrast = _variance(of_grey, _GREYS), of_difference @ _GREYS**2
    sum_variance = _variance(of_sum, _SUMS)
    entropy, grey_entropy = _entropy(p), _entropy(of_grey)
    information = np.maximum(2 * grey_entropy - entropy, 0)
    columns = (
        np.einsum("ij,ij->i", p, p),
        contrast,
        (sum_variance - contrast) / np.maximum(4 * variance, 1e-3),
        variance,
        of_difference @ (1 / (1 + _GREYS**2)),
        of_sum @ _SUMS,
        sum_variance,
        _entropy(of_sum),
        entropy,
        _variance(of_difference, _GREYS),
        _entropy(of_difference),
        -information / np.maximum(grey_entropy, 1e-3),
        np.sqrt(1 - np.exp(-2 * information)),
        _maximal_correlation(p.reshape(matrices.shape), of_grey),
    )
    return np.stack(columns, axis=1)


def _variance(p: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", p, (values - (p @ values)[:, None]) ** 2)


def _entropy(p: np.ndarray) -> np.ndarray:
    return -np.einsum("ij,ij->i", p, np.log(p + 1e-20))


def _maximal_correlation(p: np.ndarray, of_grey: np.ndarray) -> np.ndarray:
    """The second largest eigenvalue, in magnitude, of p(i, j) / √(p(i) p(j)), to within 2%.

    The largest is 1, with eigenvector √p(i). Once that is taken out, squaring the matrix again and
    again leaves only the next, in a fifth of the time that LAPACK takes.
    """
    root = np.sqrt(of_grey)
    independent = np.einsum("ni,nj->nij", root, root)
    independent += 1e-12
    deflated = p / independent
    deflated -= independent
    power, spare = deflated * (1 / (_norms(deflated) + 1e-12))[:, None, None], independent
    for squaring in range(5):
        power, spare = np.matmul(power, power, out=spare), power
        if squaring == 2:
            power *= (1 / (_norms(power) + 1e-12))[:, None, None]
    return _norms(np.matmul(power, deflated, out=spare)) / (_norms(power) + 1e-12)


def _norms(matrices: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ijk,ijk->i", matrices, matrices))


@float_kernel
def _co_occurrences(
    grey: np.ndarray,
    labels: np.ndarray,
    ids: np.ndarray,
    boxes: np.ndarray,
    step: float,
    patch: np.ndarray,
    inside: np.ndarray,
    tallies: np.ndarray,
    moments: np.ndarray,
    matrices: np.ndarray,
) -> None:
    height, width = labels.shape
    for row in range(len(ids)):
        # Sample the nucleus into `patch`, a flat picture with a margin, and list its samples in `inside`.
        left, top = boxes[row, 0], boxes[row, 1]
        across, down = int(boxes[row, 2] / step + 0.5), int(boxes[row, 3] / step + 0.5)
        stride, count, total, darkest, palest = across + _FAR, 0, 0, 255, 0
        for i in range(256):
            tallies[i] = 0
        for v in range(down):
            y = top + (v + 0.5) * step - 0.5
            above = int(y)
            below = above + (above + 1 < height)
            label_y = int(y + 0.499)
            for u in range(across):
                x = left + (u + 0.5) * step - 0.5
                if labels[label_y, int(x + 0.499)] == ids[row]:
                    before = int(x)
                    after = before + (before + 1 < width)
                    share_x, share_y = (x - before) * (x > 0), (y - above) * (y > 0)
                    upper = grey[above, before] * (1 - share_x) + grey[above, after] * share_x
                    lower = grey[below, before] * (1 - share_x) + grey[below, after] * share_x
                    value = int(upper * (1 - share_y) + lower * share_y + 0.5)
                    tallies[value] += 1
                    inside[count] = (v * stride + u) << 8 | value
                    count, total = count + 1, total + value
                    darkest, palest = min(darkest, value), max(palest, value)
        if count == 0:
            continue

        mean, each = total / count, 1 / count
        second = third = fourth = darker = 0.0
        for value in range(darkest, palest + 1):
            share, offset = tallies[value] * each, value - mean
            second += share * offset * offset
            third += share * offset * offset * offset
            fourth += share * offset * offset * offset * offset
            # From here on, `tallies` gives each grey's equalised level, by the middle of its ranks.
            tallies[value] = int(LEVELS * (darker + share / 2) + 1e-9)
            darker += share
        moments[row, 0], moments[row, 1] = mean, second
        if second > 1e-6:
            moments[row, 2], moments[row, 3] = third / (second * np.sqrt(second)), fourth / (second * second)

        for i in range((down + _FAR + 1) * stride):
            patch[i] = LEVELS  # outside the nucleus
        for i in range(count):
            patch[inside[i] >> 8] = tallies[inside[i] & 255]

        for far in range(2):
            for angle in range(4):
                reach = (_FAR if far else _NEAR) * (stride + angle - 2 if angle else 1)
                for i in range(len(tallies)):
                    tallies[i] = 0
                for i in range(count):
                    at = inside[i] >> 8
                    tallies[patch[at + reach] * LEVELS + patch[at]] += 1
                pairs = count
                for i in range(LEVELS**2, len(tallies)):
                    pairs -= tallies[i]
                weight = np.float32(1 / pairs if pairs else 0)
                for i in range(LEVELS**2):
                    matrices[row, far, i] += weight * np.float32(tallies[i])
