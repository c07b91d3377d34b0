"""Video4Linux devices, which is what USB cameras are, in the best mode that they offer."""

import errno
import getpass
import math
import os
import threading
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

import cv2

from station.cameras.devices import lasting_path
from station.cameras.protocol import CameraLost
from station.cameras.settings import CameraSettings
from station.cameras.threaded import FreezeWatch, ThreadedCamera
from station.cameras.video import follow, silence_opencv
from station.imaging.frame import Frame

USUAL_SIZE = (1920, 1080)  # the driver picks its nearest; left alone, OpenCV asks for 640×480
ENOUGH_FRAMES_PER_S = 30


class Mode(NamedTuple):
    code: str
    size: tuple[int, int]
    frames_per_s: float

    def __str__(self) -> str:
        rate = f" at {self.frames_per_s:.3g} frames/s" if self.frames_per_s > 0 else ""
        return f"{self.code} {self.size[0]}×{self.size[1]}{rate}"


class UsbCamera(ThreadedCamera):
    def __init__(self, device: Path, name: str, settings: CameraSettings):
        silence_opencv()
        self._device, self._settings, self._watch = device, settings, FreezeWatch()
        super().__init__(name, self._frames, lasting_path(device))

    def _frames(self, wanted: threading.Event) -> Generator[Frame | None, None, None]:
        capture = cv2.VideoCapture(str(self._device), cv2.CAP_V4L2)
        try:
            if not capture.isOpened():
                raise CameraLost(_why_closed(self._device))
            self.identity = lasting_path(self._device) or self.name  # another camera may have this number now
            self.mode = str(_set_best_mode(capture, self._settings))
            yield from follow(capture, self._watch, wanted)
        finally:
            capture.release()


def _set_best_mode(capture: cv2.VideoCapture, settings: CameraSettings) -> Mode:
    """The nearest size, then the highest rate, and then an uncompressed format."""
    size = settings.pixels or USUAL_SIZE
    # OpenCV opens a camera in an uncompressed format if it has one, however small or slow that is.
    codes = [settings.code] if settings.code else dict.fromkeys([_mode_of(capture).code, "MJPG"])
    offered = [_ask_for(capture, code, size) for code in codes]
    best = min(
        offered,
        key=lambda mode: (
            mode.size != size,
            abs(math.log(max(math.prod(mode.size), 1) / math.prod(size))),
            -min(round(mode.frames_per_s), ENOUGH_FRAMES_PER_S),
        ),
    )
    got = best if best == offered[-1] else _ask_for(capture, best.code, size)
    if settings.code not in (None, got.code) or settings.pixels not in (None, got.size):
        raise CameraLost(f"does not offer the configured camera.size and camera.format; its nearest is {got}")
    return got


def _ask_for(capture: cv2.VideoCapture, code: str, size: tuple[int, int]) -> Mode:
    """The sizes depend on the format, and the rates on the size, so the order matters."""
    capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(code.ljust(4).encode(), "little"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
    capture.set(cv2.CAP_PROP_FPS, ENOUGH_FRAMES_PER_S)
    return _mode_of(capture)


def _mode_of(capture: cv2.VideoCapture) -> Mode:
    code = (int(capture.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little").decode("ascii", "replace")
    size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    return Mode(code.strip(), size, capture.get(cv2.CAP_PROP_FPS))


def _why_closed(device: Path) -> str:
    """OpenCV does not say."""
    try:
        os.close(os.open(device, os.O_RDWR | os.O_NONBLOCK))
    except OSError as error:
        if error.errno == errno.EACCES:
            return (
                "may be opened only by the `video` group: "
                f"run `sudo usermod -aG video {getpass.getuser()}` and log in again"
            )
        if error.errno == errno.EPERM:
            return "is denied to this service: run `station service install` again"
        return "is not plugged in" if error.errno == errno.ENOENT else f"cannot be opened ({error.strerror})"
    return "is in use by another program, or is not a camera"
