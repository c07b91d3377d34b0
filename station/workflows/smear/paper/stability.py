"""The paper's stability experiment: one cell segmented from 25 slightly different rectangles."""

from typing import NamedTuple

import cv2
import numpy as np

from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.region import Region
from station.imaging.resize import resized
from station.workflows.protocol import NUCLEUS
from station.workflows.smear import fourier
from station.workflows.smear.cell_values import one_outline
from station.workflows.smear.paper.segmenter import rectangle_round, segment_rectangle
from station.workflows.smear.segmentation import search
from station.workflows.smear.settings import SmearSettings

TRIALS = 25
HARMONICS_TRIED = 16
_WOBBLE = 0.08  # how far each side of the rectangle strays, as a share of its length
_RELIABLE = 0.25  # a harmonic is reliable while its variance is below this share of its squared mean
_PANEL = 360


class Stability(NamedTuple):
    region: Region
    outlines: list[np.ndarray]  # (m, 2) in the picture's pixels, one for each trial that found a nucleus
    coefficient_variances: np.ndarray  # (64,) variance over squared mean; unstable where a mean is near 0
    harmonic_variances: np.ndarray  # (16,) the same over each harmonic's four coefficients, which is steady

    @property
    def reliable_harmonics(self) -> int:
        return int(np.cumprod(self.harmonic_variances < _RELIABLE).sum())


def _strayed(region: Region, random: np.random.Generator) -> Region:
    reach = _WOBBLE * np.array([region.width, region.height] * 2)
    left, top, right, bottom = random.uniform(-reach, reach).round().astype(int).tolist()
    return Region(region.x + left, region.y + top, region.width + right - left, region.height + bottom - top)


def measure_stability(frame: Frame, region: Region | None, settings: SmearSettings) -> Stability:
    """Of the cell in the rectangle, or else of the one nearest the middle."""
    found = search(frame, region)
    if found.problem:
        raise StationError(found.problem)
    usual = found.region if found.of_one_cell else rectangle_round(found.central, frame.rgb.shape)
    random, outlines = np.random.default_rng(0), []
    for trial in range(TRIALS):
        drawn = _strayed(usual, random).clipped(frame.rgb.shape[1], frame.rgb.shape[0])
        if cell := segment_rectangle(frame.rgb, drawn, found, settings, seed=trial):
            outlines.append(one_outline(cell.parts == NUCLEUS) + np.array([cell.left, cell.top]))
    if len(outlines) < 2:
        raise StationError("no nucleus stands out by its colour")
    shapes = np.array([fourier.invariants(outline, HARMONICS_TRIED)[0] for outline in outlines])
    turned = fourier.half_turned(shapes)
    shapes = np.where((turned @ shapes[0] > shapes @ shapes[0])[:, None], turned, shapes)
    variances, squared_means = shapes.var(axis=0), shapes.mean(axis=0) ** 2 + 1e-12
    by_harmonic = variances.reshape(-1, 4).sum(axis=1) / squared_means.reshape(-1, 4).sum(axis=1)
    return Stability(usual, outlines, variances / squared_means, by_harmonic)


def _write(panel: np.ndarray, text: str, x: int, y: int) -> None:
    cv2.putText(panel, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (0, 0, 0), 1, cv2.LINE_AA)


def _chart(variances: np.ndarray) -> np.ndarray:
    """A bar a coefficient on a logarithmic axis; those that describe a shape are the darker."""
    panel = np.full((_PANEL, 600, 3), 255, np.uint8)

    def level(variance: float) -> int:
        return round(np.interp(np.log10(variance + 1e-12), (-4, 2), (_PANEL - 40, 36)))

    for power in range(-4, 3):
        cv2.line(panel, (62, level(10.0**power)), (580, level(10.0**power)), (220, 220, 220))
        _write(panel, f"{10.0**power:g}", 10, level(10.0**power) + 4)
    for index, variance in enumerate(variances):
        colour = (70, 50, 140) if index < 4 * fourier.HARMONICS else (175, 165, 205)
        cv2.rectangle(panel, (66 + 8 * index, level(variance)), (71 + 8 * index, level(0)), colour, -1)
    for harmonic in range(HARMONICS_TRIED):
        _write(panel, str(harmonic + 1), 74 + 32 * harmonic, _PANEL - 24)
    _write(panel, "Variance over squared mean of each coefficient", 62, 20)
    _write(panel, "harmonic", 290, _PANEL - 6)
    return panel


def draw_stability(rgb: np.ndarray, stability: Stability) -> np.ndarray:
    """The cell, its superimposed outlines (darker where more agree), and the chart of variances."""
    region = stability.region
    zoom = _PANEL / region.height
    cell = resized(rgb[region.slices], max(round(region.width * zoom), 1), _PANEL)
    passes = np.zeros(cell.shape[:2])
    for outline in stability.outlines:
        points = ((outline - (region.x, region.y) + 0.5) * zoom).astype(np.int32)
        passes += cv2.polylines(np.zeros(passes.shape, np.uint8), [points], True, 1, 2)
    shade = (255 * (1 - np.sqrt(passes / len(stability.outlines)))).astype(np.uint8)
    return np.hstack([cell, cv2.cvtColor(shade, cv2.COLOR_GRAY2RGB), _chart(stability.coefficient_variances)])
