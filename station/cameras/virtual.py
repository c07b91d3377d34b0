"""A whole-slide file as a microscope, whose stage and objective are moved by commands."""

import time
from pathlib import Path

import cv2
import numpy as np

from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.region import Region
from station.imaging.resize import resized
from station.slides.whole_slide import WholeSlide

WIDTH, HEIGHT = 1024, 768
FRAMES_PER_S = 20
FIELDS_PER_S = 0.8  # it glides, so that tracking and a survey can follow
MPP_AT_10 = 1.0
FURTHEST_SHRINK = 8  # beyond the coarsest level
WAYS = {"left": -0.5, "right": 0.5, "up": -0.5j, "down": 0.5j}


class VirtualMicroscope:
    def __init__(self, path: Path) -> None:
        self.name = self.identity = "virtual microscope"  # the file's name may be a patient's
        self._slide = WholeSlide(path)
        finest = self._slide.levels[0]
        self.mode = f"{finest.width:,}×{finest.height:,} pixels"
        self._shrink, self._read_at = 1.0, 0.0
        self._centre = self._goal = self._densest_tissue()
        self._shown: tuple[complex, float, np.ndarray] | None = None

    def move(self, way: str) -> None:
        """`left`, `right`, `up` or `down` by half a field, or `X,Y` in fields."""
        try:
            step = complex(WAYS.get(way.strip().lower()) or complex(*map(float, way.split(",", 1))))
        except ValueError:
            step = complex("nan")
        if not abs(step) < 1e4:
            raise StationError(f"expected {', '.join(WAYS)}, or X,Y in fields, not {way[:20]!r}")
        goal, finest = (
            self._goal + complex(step.real * WIDTH, step.imag * HEIGHT) * self._shrink,
            self._slide.levels[0],
        )
        self._goal = complex(min(max(goal.real, 0), finest.width), min(max(goal.imag, 0), finest.height))
        if abs(step) > 3:
            self._centre = self._goal

    def change_objective(self, objective: str) -> None:
        if not self._slide.mpp:
            raise StationError("the slide file states no scale, so it has one objective")
        power = float(objective) if objective.replace(".", "", 1).isdecimal() else 0
        shrink = MPP_AT_10 * 10 / power / self._slide.mpp if power else 0
        if not 0.85 <= shrink <= FURTHEST_SHRINK * self._slide.levels[-1].shrink:
            raise StationError(
                f"the slide was scanned at ×{MPP_AT_10 * 10 / self._slide.mpp:.0f}, and cannot show that"
            )
        self._shrink = shrink if shrink > 1.15 else 1.0

    def read(self) -> Frame:
        time.sleep(1 / FRAMES_PER_S)
        way, shrink, mpp = self._goal - self._centre, self._shrink, self._slide.mpp
        reach = FIELDS_PER_S / FRAMES_PER_S * HEIGHT * shrink
        behind = abs(way) > 3 * WIDTH * shrink or time.monotonic() - self._read_at > 0.3  # nobody is watching
        self._centre = centre = (
            self._goal if behind or abs(way) <= reach else self._centre + way * reach / abs(way)
        )
        if self._shown is None or self._shown[:2] != (centre, shrink):
            self._shown = centre, shrink, self._view(centre, shrink)
        self._read_at = time.monotonic()
        stage = (round(centre.real) * mpp, round(centre.imag) * mpp) if mpp else None
        return Frame(self._shown[2], mpp and mpp * shrink, stage_um=stage, taken=self._read_at)

    def _view(self, centre: complex, shrink: float) -> np.ndarray:
        level = next(each for each in self._slide.levels[::-1] if each.shrink <= 1.01 * shrink)
        width, height = (round(side * shrink / level.shrink) for side in (WIDTH, HEIGHT))
        left, top = (
            round(centre.real / level.shrink) - width // 2,
            round(centre.imag / level.shrink) - height // 2,
        )
        return resized(self._slide.read(level, Region(left, top, width, height)), WIDTH, HEIGHT)

    def _densest_tissue(self) -> complex:
        if (overview := self._slide.overview()) is None:
            return complex(self._slide.levels[0].width, self._slide.levels[0].height) / 2
        mask, shrink = overview
        side = max(round(WIDTH / shrink), 1)
        dense = cv2.blur(mask.astype(np.float32), (side, side), borderType=cv2.BORDER_CONSTANT)
        return complex(*cv2.minMaxLoc(dense)[3]) * shrink

    def close(self) -> None:
        """OpenSlide closes the file when it is let go."""
