"""Multiresolution simultaneous autoregressive texture (Mao and Jain, 1992) inside a mask."""

import numpy as np

OFFSETS = (2, 3, 4)  # the 5 × 5, 7 × 7 and 9 × 9 neighbourhoods
SIZE = 5 * len(OFFSETS)
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
_WINDOW, _STEP = 21, 6
_LEAST_PIXELS = 60


def _windows(length: int) -> np.ndarray:
    """One row a window, holding 1 where the window lies."""
    centres = np.arange(min(_STEP, length // 2), length, _STEP)
    return (np.abs(np.arange(length) - centres[:, None]) <= _WINDOW // 2).astype(np.float32)


def _window_sums(lightness: np.ndarray, mask: np.ndarray, offset: int) -> np.ndarray:
    """(windows, 6, 6) sums of the products of: 1, the four opposite pairs of neighbours, and the pixel."""
    height, width = mask.shape
    padded = np.full((height + 2 * offset, width + 2 * offset), np.nan, np.float32)
    padded[offset:-offset, offset:-offset] = np.where(mask, lightness, np.nan)

    def moved(down: int, right: int) -> np.ndarray:
        return padded[offset * (1 + down) :, offset * (1 + right) :][:height, :width]

    pairs = [moved(down, right) + moved(-down, -right) for down, right in _DIRECTIONS]
    terms = np.stack([np.ones_like(pairs[0]), *pairs, moved(0, 0)])
    terms = np.where(np.isnan(terms.sum(axis=0)), 0, terms)  # any neighbour outside the mask spoils a pixel
    sums = _windows(height) @ (terms[:, None] * terms) @ _windows(width).T
    return sums.reshape(6, 6, -1).transpose(2, 0, 1).astype(np.float64)


def _fitted(sums: np.ndarray) -> np.ndarray:
    """(windows, 5): four least-squares weights and the standard deviation of what they leave."""
    means = sums[:, 0, 1:] / np.maximum(sums[:, 0, :1], 1)
    moments = sums[:, 1:, 1:] / np.maximum(sums[:, :1, :1], 1) - means[:, :, None] * means[:, None]
    weights = np.linalg.solve(moments[:, :4, :4] + 1e-3 * np.eye(4), moments[:, :4, 4:])[..., 0]
    residual = moments[:, 4, 4] - (weights * moments[:, :4, 4]).sum(axis=1)
    return np.column_stack([weights, np.sqrt(np.maximum(residual, 0))])


def mrsar(lightness: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean (15,) and covariance (15, 15) of the model over the 21 × 21 windows of a nucleus."""
    sums = [_window_sums(lightness - lightness[mask].mean(), mask, offset) for offset in OFFSETS]
    pixels = sums[-1][:, 0, 0]
    usable = pixels >= min(_LEAST_PIXELS, pixels.max())
    vectors = np.hstack([_fitted(one[usable]) for one in sums])
    covariance = np.cov(vectors, rowvar=False, bias=True) if len(vectors) > 1 else np.zeros((SIZE, SIZE))
    return vectors.mean(axis=0), covariance
