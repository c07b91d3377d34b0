"""The paper's segmenter: autocorrelation texture, nearest mean, opening, closing, rejection of overlaps."""

from functools import cache

import cv2
import numpy as np
from skimage import morphology

from station.imaging.frame import Frame
from station.support.kernels import float_kernel
from station.workflows.tissue.features import PAPER_MPP
from station.workflows.tissue.objects import TissueObjects
from station.workflows.tissue.scale_search import find_mpp
from station.workflows.tissue.segmenter import picture_problem, refusal, segment_nuclei
from station.workflows.tissue.shape import outline_features, take_census

# Fitted by `python -m training.paper_segmenter`.
NUCLEUS_MEAN = (429.2, 3.909e07)  # S(1,1) and S(2,2)
BACKGROUND_MEAN = (-106.8, 6.959e07)
OPENING_UM, CLOSING_UM = 2.75, 0.75
MOST_ROUNDNESS, MOST_CONCAVITY, LEAST_AREA_UM2 = 1.8, 5.5, 7.0

_MEAN_GREY = 160  # of the tissue
_GLASS_SHARE = 0.95  # of the palest grey: anything paler is glass
_WINDOW = 5
_TILE, _MARGIN = 384, 24  # at the paper's scale
_COLUMNS = np.arange(_WINDOW, dtype=np.float32) - _WINDOW // 2


def segment_as_published(frame: Frame) -> TissueObjects:
    """The paper has no way to find a scale, so where that is unknown the network's estimate serves."""
    mpp = frame.mpp or find_mpp(frame.rgb)
    if refusal(frame.rgb.shape[0] * frame.rgb.shape[1], mpp):
        return segment_nuclei(frame)  # which says so, and outlines nothing
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    mask = nuclear_mask(evenly_exposed(grey), mpp)
    count, labels = cv2.connectedComponents(mask, connectivity=4, ltype=cv2.CV_32S)
    census = take_census(labels, grey)
    roundness, concavity, _ = outline_features(labels, census, mpp).T
    single = (roundness <= MOST_ROUNDNESS) & (concavity <= MOST_CONCAVITY)
    kept = census.ids[single & (census.area * mpp**2 >= LEAST_AREA_UM2)]
    renumbered = np.zeros(count, np.int32)
    renumbered[kept] = np.arange(1, len(kept) + 1)
    problem = picture_problem(frame, mpp)
    return TissueObjects(np.take(renumbered, np.asarray(labels)), working_mpp=mpp, problem=problem)


def evenly_exposed(grey: np.ndarray) -> np.ndarray:
    """S(2,2) follows brightness. The paper had one lamp and one camera; shipped means meet many."""
    sample = grey[::4, ::4]
    tissue = sample[sample <= _GLASS_SHARE * np.percentile(sample, 99.5)]
    return cv2.convertScaleAbs(grey, alpha=_MEAN_GREY / max((tissue if tissue.size else sample).mean(), 1))


def spreads(grey: np.ndarray) -> np.ndarray:
    """(2, height, width): S(1,1) and S(2,2) of the 5×5 window round each pixel, equations A2 to A7."""
    padded = cv2.copyMakeBorder(grey, _WINDOW // 2, _WINDOW // 2, 0, 0, cv2.BORDER_REPLICATE)
    rows = [
        cv2.filter2D(padded, cv2.CV_32F, _COLUMNS[None] ** power, borderType=cv2.BORDER_REPLICATE)
        for power in range(3)
    ]
    result = np.empty((2, *grey.shape), np.float32)
    _spreads(*rows, np.empty((3, 3, grey.shape[1]), np.float32), result)
    return result


@float_kernel
def _spreads(
    sums: np.ndarray, firsts: np.ndarray, seconds: np.ndarray, moments: np.ndarray, result: np.ndarray
) -> None:
    """From the moments of each row of the window, so that the autocorrelation itself is never formed.

    For two rows m apart, its moments in n are sums of products of those rows' own moments.
    """
    for y in range(result.shape[1]):
        moments[:] = 0
        for upper in range(y, y + _WINDOW):
            for lower in range(upper, y + _WINDOW):
                m = np.float32(lower - upper)
                for x in range(result.shape[2]):
                    a0, a1, a2 = sums[upper, x], firsts[upper, x], seconds[upper, x]
                    b0, b1, b2 = sums[lower, x], firsts[lower, x], seconds[lower, x]
                    in_n = a0 * b0, a0 * b1 - a1 * b0, a0 * b2 - (a1 + a1) * b1 + a2 * b0
                    for v in range(3):
                        moments[0, v, x] += in_n[v]
                        moments[1, v, x] += m * in_n[v]
                        moments[2, v, x] += m * m * in_n[v]
        for x in range(result.shape[2]):
            total = max(moments[0, 0, x], 1)
            centre_m, centre_n = moments[1, 0, x] / total, moments[0, 1, x] / total
            second = 0.0
            for v, weight in enumerate((centre_n * centre_n, -2 * centre_n, 1.0)):
                second += weight * (
                    moments[2, v, x] + centre_m * (centre_m * moments[0, v, x] - 2 * moments[1, v, x])
                )
            result[0, y, x], result[1, y, x] = moments[1, 1, x] - centre_m * moments[0, 1, x], second


def nearest_mean(
    features: np.ndarray,
    nucleus: tuple[float, float] = NUCLEUS_MEAN,
    background: tuple[float, float] = BACKGROUND_MEAN,
) -> np.ndarray:
    """1 where equation A1 prefers the nucleus, from (2, height, width) features."""
    first, second = np.array(nucleus), np.array(background)
    preference = np.tensordot((first - second).astype(np.float32), features, 1)
    return (preference > (first @ first - second @ second) / 2).view(np.uint8)


def opened_and_closed(
    mask: np.ndarray, opening_um: float = OPENING_UM, closing_um: float = CLOSING_UM
) -> np.ndarray:
    """Equations A8 and A9, on a mask at the paper's scale."""
    opened = cv2.morphologyEx(mask, cv2.MORPH_OPEN, octagon(opening_um))
    return cv2.morphologyEx(opened, cv2.MORPH_CLOSE, octagon(closing_um))


@cache
def octagon(width_um: float) -> np.ndarray:
    radius = int(width_um / PAPER_MPP / 2)
    corner = 2 * radius - round(radius * np.sqrt(2))
    return morphology.octagon(2 * (radius - corner) + 1, corner)


def nuclear_mask(grey: np.ndarray, mpp: float) -> np.ndarray:
    """1 for nucleus: found tile by tile at the paper's scale, and brought back to the picture's own."""
    zoom = mpp / PAPER_MPP
    side, margin = int(np.ceil(_TILE / zoom)), int(np.ceil(_MARGIN / zoom))
    mask = np.empty_like(grey)
    for top in range(0, grey.shape[0], side):
        for left in range(0, grey.shape[1], side):
            above, before = min(top, margin), min(left, margin)
            tile = grey[top - above : top + side + margin, left - before : left + side + margin]
            size = [max(round(length * zoom), 1) for length in tile.shape[::-1]]
            scaled = cv2.resize(tile, size, interpolation=cv2.INTER_LINEAR if zoom > 1 else cv2.INTER_AREA)
            found = opened_and_closed(nearest_mean(spreads(scaled)))
            found = cv2.resize(found, tile.shape[::-1], interpolation=cv2.INTER_LINEAR)
            mask[top : top + side, left : left + side] = found[above : above + side, before : before + side]
    return mask
