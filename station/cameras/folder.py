"""The folder that a camera's own software saves into. Its newest whole picture is the view."""

import threading
import time
from collections.abc import Generator
from pathlib import Path

import msgspec

from station.cameras.arrivals import Arrival, FolderWatcher
from station.cameras.protocol import CameraLost
from station.cameras.threaded import IDLE_S, ThreadedCamera
from station.errors import StationError
from station.imaging.decode import read_picture
from station.imaging.frame import Frame

FRAME_PERIOD_S = 0.1


class FolderCamera(ThreadedCamera):
    """While the view stays the same, so does the `rgb` array of the frames that `read` returns."""

    def __init__(self, folder: Path):
        self._watcher = FolderWatcher(folder)
        self._broken: set[Arrival] = set()
        self._shown: tuple[Arrival, Frame] | None = None
        super().__init__(str(folder), self._show)

    def arrivals(self) -> list[Arrival]:
        """Each version of each picture file once, oldest first. Never blocks, and suits any one thread.

        A file comes when it is whole and has stopped growing, or else when it has long stayed broken.
        """
        fresh = self._watcher.fresh
        return [fresh.popleft() for _ in range(len(fresh))]

    def arriving(self) -> bool:
        """Looks at the folder now. Whether a new picture is there that `arrivals` cannot give yet."""
        return self._watcher.arriving()

    def close(self) -> None:
        self._watcher.close()
        super().close()

    def _show(self, wanted: threading.Event) -> Generator[Frame | None, None, None]:
        while True:
            if wanted.wait(IDLE_S):
                yield msgspec.structs.replace(self._newest(), taken=time.monotonic())
                time.sleep(FRAME_PERIOD_S)
            else:
                yield None

    def _newest(self) -> Frame:
        if self._watcher.failure:
            raise CameraLost(self._watcher.failure)
        for arrival in reversed(self._watcher.history):
            if arrival.name not in self._watcher.present or arrival in self._broken:
                continue
            try:
                if self._shown is None or self._shown[0] != arrival:
                    self._shown = arrival, read_picture(arrival.path)
                return self._shown[1]
            except StationError:
                self._broken.add(arrival)
        raise CameraLost("holds no picture yet")
