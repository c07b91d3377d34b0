"""Multiresolution simultaneous autoregressive texture (Mao and Jain, 1992) inside a mask."""

import numpy as np

OFFSETS = (2, 3, 4)  # the 5 × 5, 7 × 7 and 9 × 9 neighbourhoods
SIZE = 5 * len(OFFSETS)
_DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
_WINDOW, _STEP = 21, 6
_LEAST_PIXELS = 60


def _windows(length: int) -> np.ndarray:
    """One row a window, holding 1 where the window lies."""
    centres = np.arange(min(_STEP, length // 2), length, _STEP)
    return (np.abs(np.arange(length) - centres[:, None]) <= _WINDOW // 2).astype(np.float32)


def _window_sums(lightness: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(windows, offsets, 6, 6) sums of the products of: 1, four opposite pairs of neighbours, the pixel."""
    (height, width), reach = mask.shape, OFFSETS[-1]
    padded = np.full((height + 2 * reach, width + 2 * reach), np.nan, np.float32)
    np.copyto(padded[reach:-reach, reach:-reach], lightness, where=mask)

    def moved(down: int, right: int) -> np.ndarray:
        return padded[reach + down : reach + down + height, reach + right : reach + right + width]

    terms = np.ones((len(OFFSETS), 6, height, width), np.float32)
    terms[:, 5] = moved(0, 0)
    for planes, offset in zip(terms, OFFSETS, strict=True):
        for plane, (down, right) in zip(planes[1:], offset * _DIRECTIONS, strict=False):
            np.add(moved(down, right), moved(-down, -right), out=plane)
    np.copyto(terms, 0, where=np.isnan(terms.sum(axis=1, keepdims=True)))  # any neighbour outside spoils it
    down, across = _windows(height), _windows(width).T
    sums = np.empty((len(down), across.shape[1], len(OFFSETS), 6, 6))
    for first in range(6):
        products = down @ (terms[:, first, None] * terms[:, first:]) @ across
        sums[..., first, first:] = sums[..., first:, first] = products.transpose(2, 3, 0, 1)
    return sums.reshape(-1, len(OFFSETS), 6, 6)


def _fitted(sums: np.ndarray) -> np.ndarray:
    """(windows, 5): four least-squares weights and the standard deviation of what they leave."""
    means = sums[:, 0, 1:] / np.maximum(sums[:, 0, :1], 1)
    moments = sums[:, 1:, 1:] / np.maximum(sums[:, :1, :1], 1) - means[:, :, None] * means[:, None]
    weights = np.linalg.solve(moments[:, :4, :4] + 1e-3 * np.eye(4), moments[:, :4, 4:])[..., 0]
    residual = moments[:, 4, 4] - (weights * moments[:, :4, 4]).sum(axis=1)
    return np.column_stack([weights, np.sqrt(np.maximum(residual, 0))])


def mrsar(lightness: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean (15,) and covariance (15, 15) of the model over the 21 × 21 windows of a nucleus."""
    sums = _window_sums(lightness - lightness[mask].mean(), mask)
    pixels = sums[:, -1, 0, 0]
    usable = pixels >= min(_LEAST_PIXELS, pixels.max())
    vectors = _fitted(sums[usable].reshape(-1, 6, 6)).reshape(-1, SIZE)
    centred = vectors - (mean := vectors.mean(axis=0))
    return mean, centred.T @ centred / len(vectors)
