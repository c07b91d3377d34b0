"""A picture with what is known about it."""

import msgspec
import numpy as np


class Frame(msgspec.Struct, frozen=True):
    rgb: np.ndarray  # (height, width, 3) uint8, C-contiguous
    mpp: float | None = None  # µm per pixel; None when unknown
    simulated: bool = False
    notes: tuple[str, ...] = ()  # sentences for the user, such as "first of 12 pages"
    objective: str | None = None  # where the camera knows it
    stage_um: tuple[float, float] | None = None
    taken: float = 0.0  # time.monotonic() when the camera delivered it
