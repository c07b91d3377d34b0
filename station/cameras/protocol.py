"""What a camera is, and what the simulated microscope looks at."""

from typing import Protocol

import numpy as np

from station.errors import StationError
from station.imaging.frame import Frame

STARTING = "is still starting"


class CameraLost(StationError):
    """The camera is absent or has stopped. Reading again tries to reconnect."""


class CameraStarting(CameraLost):
    """It has sent no frame yet, and has not failed either."""


class Camera(Protocol):
    name: str  # safe to print and store: no password
    identity: (
        str  # as safe, and no other camera's: what a calibration belongs to. It may change on connecting
    )
    mode: str  # size and format as the camera gave them, once it is connected; may be empty

    def read(self) -> Frame:
        """The next frame to arrive after this call. Returns or raises CameraLost within 3 s."""

    def close(self) -> None: ...


class Slide(Protocol):
    """A drawn, endless specimen with known objects."""

    label: str
    classes: tuple[str, ...]  # every label that this kind of slide can have
    mpp: float  # the scale it is best seen at

    def view(self, x_um: float, y_um: float, width: int, height: int, mpp: float) -> np.ndarray:
        """The sharp RGB picture whose top left corner is at (x_um, y_um)."""

    def truth(self, x_um: float, y_um: float, width: int, height: int, mpp: float) -> np.ndarray:
        """The int32 label image of the same view."""
