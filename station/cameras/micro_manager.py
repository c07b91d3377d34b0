"""A microscope described by a Micro-Manager configuration, with its objective, pixel size and stage.

The station only looks. It works no shutter, and reconnecting moves nothing.
"""

import logging
import os
import re
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from station.cameras.protocol import CameraLost
from station.cameras.threaded import IDLE_S, LOST_AFTER_S, FreezeWatch, ThreadedCamera
from station.imaging.depth import to_rgb8
from station.imaging.frame import Frame

if TYPE_CHECKING:
    from pymmcore_plus import CMMCorePlus

POLL_S = 0.004
BUFFERED_FRAMES = 4
RESTARTS_BEFORE_RELOADING = 2
CORE_ERRORS = (OSError, RuntimeError, ValueError)
# A line that sets a property of a device: directly, or in the preset that loading applies.
SETTING = re.compile(r"(Property|ConfigGroup,System,Startup),(?!Core,)([^,]*),([^,]*),?(.*)")


class MicroManagerCamera(ThreadedCamera):
    reconnect_after_s = 3.0  # each attempt initialises every device

    def __init__(self, configuration: Path, start_up: bool):
        """With `start_up`, the first attempt to connect applies the configuration's whole Startup preset."""
        self._configuration, self._start_up, self._watch = configuration, start_up, FreezeWatch()
        super().__init__(str(configuration), self._frames)

    def _frames(self, wanted: threading.Event) -> Generator[Frame | None, None, None]:
        start_up, self._start_up = self._start_up, False
        if not self._configuration.is_file():
            raise CameraLost("is missing")
        core = _quiet_core()
        try:
            if start_up:
                core.loadSystemConfiguration(self._configuration)
            else:
                _load_without_moving(core, self._configuration)
            if not core.getCameraDevice():
                raise CameraLost("names no camera")
            core.setAutoShutter(False)
            core.setCircularBufferMemoryFootprint((BUFFERED_FRAMES * core.getImageBufferSize() >> 20) + 1)
            yield from self._acquire_through_stalls(core, wanted)
        except CORE_ERRORS as error:
            raise CameraLost(f"does not work in Micro-Manager ({_cause(error)})") from None
        finally:
            core.unloadAllDevices()

    def _acquire_through_stalls(self, core: "CMMCorePlus", wanted: threading.Event) -> Iterator[Frame | None]:
        """Loading initialises every device, so a camera that stalls is first only started again."""
        restarts = 0
        while True:
            core.startContinuousSequenceAcquisition(0)
            try:
                for frame in self._acquire(core, wanted):
                    restarts = 0 if frame else restarts
                    yield frame
            except CameraLost:
                if (restarts := restarts + 1) > RESTARTS_BEFORE_RELOADING:
                    raise
            finally:
                with suppress(*CORE_ERRORS):
                    core.stopSequenceAcquisition()

    def _acquire(self, core: "CMMCorePlus", wanted: threading.Event) -> Iterator[Frame | None]:
        nosepiece = next(iter(core.guessObjectiveDevices()), None)
        objective = core.getStateLabel(nosepiece) if nosepiece else None
        patience_s = LOST_AFTER_S + 2 * core.getExposure() / 1000
        while True:
            while not wanted.wait(IDLE_S):
                yield None
            core.clearCircularBuffer()
            asked = time.monotonic()
            while not core.getRemainingImageCount():
                if time.monotonic() - asked > patience_s:
                    raise CameraLost("has stopped sending")
                time.sleep(POLL_S)
                yield None
            taken, samples, mpp = time.monotonic(), core.popNextImage(), core.getPixelSizeUm()
            before, objective = objective, core.getStateLabel(nosepiece) if nosepiece else None
            # After a change of objective, the first picture may have been exposed through the old one.
            if objective == before and self._watch.is_new(samples):
                self.mode = _describe(core, samples)
                white = 2 ** core.getImageBitDepth() - 1 if samples.dtype == np.uint16 else None
                stage = (core.getXPosition(), core.getYPosition()) if core.getXYStageDevice() else None
                yield Frame(
                    to_rgb8(samples, white), mpp or None, objective=objective, stage_um=stage, taken=taken
                )


def _describe(core: "CMMCorePlus", samples: np.ndarray) -> str:
    closed = core.getShutterDevice() and not core.getShutterOpen()
    return (
        f"{samples.shape[1]}×{samples.shape[0]}, {core.getImageBitDepth()} bits, "
        f"{core.getExposure():g} ms exposure{', shutter closed' if closed else ''}"
    )


def _load_without_moving(core: "CMMCorePlus", configuration: Path) -> None:
    """Of the settings that loading would give to initialised devices, only the cameras' are applied."""
    from pymmcore_plus import DeviceType

    lines, settings, initialised = [], [], False
    for line in map(str.strip, configuration.read_text("utf-8", "surrogateescape").splitlines()):
        initialised = initialised or line == "Property,Core,Initialize,1"
        if setting := SETTING.fullmatch(line) if initialised else None:
            settings.append(setting.groups())
        lines.append("#" if setting else line)  # errors still give the right line number
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", errors="surrogateescape", suffix=".cfg") as file:
        print(*lines, sep="\n", file=file, flush=True)
        core.loadSystemConfiguration(file.name)
    for _, device, name, value in sorted(settings, key=lambda each: each[0] != "Property"):  # the preset last
        if core.getDeviceType(device) == DeviceType.Camera:
            core.setProperty(device, name, value)
    core.updateSystemStateCache()


def _cause(error: Exception) -> str:
    """Micro-Manager's message less the setting that it quotes, which may hold a password."""
    message = re.sub(r"^(Line \d+:).*\n", r"\1 ", str(error))
    return re.split(r' to "| \[ |\n', message)[0]


def _quiet_core() -> "CMMCorePlus":
    """Importing pymmcore-plus opens a log file in the user's home and sets the root logger to DEBUG."""
    os.environ["PYMM_LOG_FILE"] = os.devnull  # its documented "0" does not turn the file off
    level = logging.getLogger().level
    from pymmcore_plus import CMMCorePlus

    logging.getLogger().setLevel(level)
    logging.getLogger("pymmcore-plus").disabled = True
    return CMMCorePlus()
