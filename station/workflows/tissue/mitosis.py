"""How much each nucleus looks like a mitosis. It ranks candidates for a person, and is no probability."""

import functools
from pathlib import Path

import cv2
import numpy as np

from station.support.inference import open_network

GLANCE_WEIGHTS, CLOSE_WEIGHTS = (
    Path(__file__).with_name(f"mitosis_{each}.onnx") for each in ("glance", "close")
)
CROP_UM = 18.0
GLANCE_PX, CLOSE_PX = 16, 48
WORTH_A_CLOSE_LOOK = -1.3  # log odds at a glance
_AGAINST_LYMPHOCYTES = 1.3  # log odds; they are the commonest dark nuclei
_AT_ONCE = 512

_network = functools.cache(open_network)


def mitosis_scores(
    rgb: np.ndarray, centres: np.ndarray, mpp: float, like_lymphocytes: np.ndarray
) -> np.ndarray:
    """(n,) from 0 to 1, for (n, 2) centres. Every nucleus gets a glance, and the likely ones a close look."""
    against = _AGAINST_LYMPHOCYTES * like_lymphocytes
    glance = _glance(rgb, centres, mpp)
    odds = np.minimum(glance - WORTH_A_CLOSE_LOOK, 0) - 4
    likely = np.flatnonzero(glance - against > WORTH_A_CLOSE_LOOK)
    for start in range(0, len(likely), _AT_ONCE):
        rows = likely[start : start + _AT_ONCE]
        crops = np.stack([_close_crop(rgb, centre, mpp) for centre in centres[rows]])
        odds[rows] = 0.65 * _close_look(crops) + 0.35 * glance[rows]
    return 1 / (1 + np.exp((against - odds).clip(-30, 30)))


def _glance(rgb: np.ndarray, centres: np.ndarray, mpp: float) -> np.ndarray:
    size = np.maximum(np.rint(np.array(rgb.shape[1::-1]) * mpp * GLANCE_PX / CROP_UM), 1).astype(int)
    small, half = _resized(rgb, size), GLANCE_PX // 2
    small = cv2.copyMakeBorder(small, half, half, half, half, cv2.BORDER_REFLECT)
    windows = np.lib.stride_tricks.sliding_window_view(small, (GLANCE_PX, GLANCE_PX, 3))[:, :, 0]
    x, y = np.rint((centres + 0.5) * size / rgb.shape[1::-1]).astype(int).T
    batches = (slice(start, start + _AT_ONCE) for start in range(0, len(x), _AT_ONCE))
    return np.concatenate([_odds(GLANCE_WEIGHTS, windows[y[rows], x[rows]]) for rows in batches])


def _resized(rgb: np.ndarray, size: np.ndarray) -> np.ndarray:
    """By halves, which OpenCV does far faster than any other ratio."""
    while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:
        rgb = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2))
    return cv2.resize(rgb, size.tolist())


def _close_look(crops: np.ndarray) -> np.ndarray:
    """Those that may be shown are seen three more ways, which steadies their order."""
    odds = _odds(CLOSE_WEIGHTS, crops)
    if (again := odds > -0.5).any():
        mirrored = crops[again, ::-1]
        views = np.concatenate([mirrored.swapaxes(1, 2), mirrored[:, :, ::-1], crops[again].swapaxes(1, 2)])
        odds[again] = (odds[again] + _odds(CLOSE_WEIGHTS, views).reshape(3, -1).sum(0)) / 4
    return odds


def _close_crop(rgb: np.ndarray, centre: np.ndarray, mpp: float) -> np.ndarray:
    step = CROP_UM / CLOSE_PX / mpp
    finer = max(int(step), 1)  # sampled this much finer, and then averaged
    side, step = CLOSE_PX * finer, step / finer
    left, top = centre - step * (side - 1) / 2
    crop = cv2.warpAffine(
        rgb,
        np.array([[step, 0, left], [0, step, top]]),
        (side, side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
    return cv2.resize(crop, (CLOSE_PX, CLOSE_PX), interpolation=cv2.INTER_AREA)


def _odds(weights: Path, crops: np.ndarray) -> np.ndarray:
    return _network(weights).run(None, {"crops": crops.astype(np.float32)})[0]
