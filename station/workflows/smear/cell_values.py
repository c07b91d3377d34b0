"""One cell's row of measurements, in the order of `columns`."""

import math

import cv2
import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.imaging.resize import resized
from station.workflows.protocol import NUCLEUS
from station.workflows.smear import columns, fourier, texture
from station.workflows.smear.crops import luv
from station.workflows.smear.leukocytes import Leukocytes
from station.workflows.smear.outliner import centroid

_MPP = 0.125  # outlines and textures are measured at this scale, whatever the picture's
_CHROMATIN_UM = (0.15, 0.3, 0.6)


def one_outline(mask: np.ndarray) -> np.ndarray:
    """The (m, 2) outline of a mask. Separate pieces are joined by a thread across their shortest gap."""
    joined = mask.astype(np.uint8)
    while len(pieces := cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]) > 1:
        first, rest = pieces[0][:, 0], np.concatenate(pieces[1:])[:, 0]
        gaps = np.square(first[:, None] - rest).sum(axis=2)
        near, far = np.unravel_index(gaps.argmin(), gaps.shape)
        cv2.line(joined, first[near].tolist(), rest[far].tolist(), 1)
    points = pieces[0][:, 0].take(np.arange(-2, len(pieces[0]) + 2), axis=0, mode="wrap")
    return cv2.blur(points.astype(np.float64), (1, 5))[2:-2]  # no staircase


def _form(mask: np.ndarray, outline: np.ndarray) -> list[float]:
    """Roundness, solidity and elongation; each is 1 for a disc."""
    points = outline.astype(np.float32)
    area = cv2.contourArea(points)
    moments = cv2.moments(mask.view(np.uint8), binaryImage=True)
    xx, yy, xy = (moments[name] / moments["m00"] for name in ("mu20", "mu02", "mu11"))
    total, stretch = xx + yy + 1 / 6, math.hypot(xx - yy, 2 * xy)  # a pixel is a square, not a point
    return [
        4 * np.pi * area / max(cv2.arcLength(points, True) ** 2, 1),
        area / max(cv2.contourArea(cv2.convexHull(points)), 1),
        math.sqrt((total + stretch) / (total - stretch)),
    ]


def _core(mask: np.ndarray) -> np.ndarray:
    """A mask without its blurred edge, unless that is all there is."""
    core = cv2.erode(mask.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return core if np.count_nonzero(core) >= 10 else mask


def _grain(lightness: np.ndarray, mask: np.ndarray, sizes_um: tuple[float, ...]) -> list[float]:
    """The contrast inside a mask, in L*, of the detail between each size and the one before."""
    weight, inside = mask.astype(np.float32), np.flatnonzero(mask)
    planes, finer, contrasts = (lightness * weight, weight), lightness.take(inside), []
    for size in sizes_um:
        total, share = (cv2.GaussianBlur(plane, (0, 0), size / _MPP).take(inside) for plane in planes)
        contrasts.append(cv2.meanStdDev(finer - (coarser := total / share))[1].item())
        finer = coarser
    return contrasts


def measure_cell(frame: Frame, objects: Leukocytes, number: int) -> np.ndarray:
    assert objects.parts is not None and objects.working_mpp is not None
    x, y, width, height = objects.boxes[row := number - 1]
    place, glass = np.s_[y : y + height, x : x + width], objects.glasses[row]
    own_cell = objects.labels[place] == number
    own_nucleus = own_cell & (objects.parts[place] == NUCLEUS)
    cell_px, nucleus_px = np.count_nonzero(own_cell), np.count_nonzero(own_nucleus)

    zoom = objects.working_mpp / _MPP
    size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    colours = luv(resized(frame.rgb[place], *size), glass)
    coverage = resized(own_cell.astype(np.float32), *size)
    cell = coverage >= coverage.max() / 2
    nucleus = resized(own_nucleus.astype(np.float32), *size) >= 0.5
    nucleus = nucleus if nucleus.any() else cell  # a platelet has none, and is described whole
    cytoplasm = cell & ~nucleus if (cell & ~nucleus).any() else cell
    lightness, chromatin, plasma = np.ascontiguousarray(colours[..., 0]), _core(nucleus), _core(cytoplasm)

    outline = one_outline(nucleus)
    shape, placement = fourier.invariants((outline + 0.5) * (width, height) / size + (x - 0.5, y - 0.5))
    tight = Region(*cv2.boundingRect(nucleus.view(np.uint8))).slices
    texture_mean, covariance = texture.mrsar(lightness[tight], nucleus[tight])
    return np.hstack(
        [
            np.array([nucleus_px, cell_px]) * (frame.mpp or 1) ** 2,
            cell_px / nucleus_px - 1 if nucleus_px else 0,
            _form(nucleus, outline),
            np.hypot(*(centroid(nucleus) - centroid(cell))) / np.sqrt(np.count_nonzero(cell) / np.pi),
            _form(cell, one_outline(cell)),
            _grain(lightness, chromatin, _CHROMATIN_UM),
            _grain(lightness, plasma, (0.4,)),
            cv2.mean(colours, chromatin.view(np.uint8))[:3],
            cv2.mean(colours, plasma.view(np.uint8))[:3],
            0,  # the type, which follows from the rest
            objects.working_mpp,
            objects.cuts[row],
            nucleus_px * objects.working_mpp**2,
            placement,
            shape,
            texture_mean,
            covariance[columns.UPPER_TRIANGLE],
            objects.chances[row],
            objects.learned[row],
        ]
    )
