"""A microscope described by a Micro-Manager configuration, with its objective, pixel size and stage."""

import logging
import os
import re
import threading
import time
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from station.cameras.protocol import CameraLost
from station.cameras.threaded import IDLE_S, FreezeWatch, ThreadedCamera
from station.imaging.depth import to_rgb8
from station.imaging.frame import Frame

if TYPE_CHECKING:
    from pymmcore_plus import CMMCorePlus


def open_micro_manager(configuration: Path) -> ThreadedCamera:
    watch = FreezeWatch()

    def feed(wanted: threading.Event) -> Generator[Frame | None, None, None]:
        if not configuration.is_file():
            raise CameraLost("is missing")
        core = _quiet_core()
        try:
            core.loadSystemConfiguration(configuration)
            if not core.getCameraDevice():
                raise CameraLost("names no camera")
            nosepiece = next(iter(core.guessObjectiveDevices()), None)
            while True:
                yield _snap(core, nosepiece, watch) if wanted.wait(IDLE_S) else None
        except (OSError, RuntimeError, ValueError) as error:
            raise CameraLost(f"does not work in Micro-Manager ({_cause(error)})") from None
        finally:
            core.unloadAllDevices()

    return ThreadedCamera(str(configuration), feed)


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


def _snap(core: "CMMCorePlus", nosepiece: str | None, watch: FreezeWatch) -> Frame | None:
    taken = time.monotonic()
    samples = core.snap()
    if not watch.is_new(samples):
        return None
    bits = core.getImageBitDepth() if samples.dtype == np.uint16 else None
    return Frame(
        to_rgb8(samples, bits),
        mpp=core.getPixelSizeUm() or None,
        objective=core.getStateLabel(nosepiece) if nosepiece else None,
        stage_um=(core.getXPosition(), core.getYPosition()) if core.getXYStageDevice() else None,
        taken=taken,
    )
