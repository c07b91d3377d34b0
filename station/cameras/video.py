"""Network streams and video files, through OpenCV."""

import os
import threading
import time
from collections.abc import Generator, Iterator

import cv2

from station.cameras.protocol import CameraLost
from station.cameras.threaded import FreezeWatch, ThreadedCamera
from station.imaging.frame import Frame

OPEN_TIMEOUT_MS, READ_TIMEOUT_MS = 8000, 2000
WAITED_S = 0.001
USUAL_FRAMES_PER_S = 25


def silence_opencv() -> None:
    """It and FFmpeg quote the address, password and all, when they complain."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def open_video(address: str, name: str, identity: str) -> ThreadedCamera:
    silence_opencv()
    os.environ["no_proxy"] = "*"  # FFmpeg would send the address through a web proxy
    watch = FreezeWatch()

    def feed(wanted: threading.Event) -> Generator[Frame | None, None, None]:
        capture = _open_address(address)
        try:
            if not capture.isOpened():
                raise CameraLost("cannot be opened")
            recorded = "://" not in address or capture.get(cv2.CAP_PROP_FRAME_COUNT) > 0
            yield from _play(capture) if recorded else follow(capture, watch, wanted)
        finally:
            capture.release()

    return ThreadedCamera(name, feed, identity)


def _open_address(address: str) -> cv2.VideoCapture:
    options = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: OPEN_TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: READ_TIMEOUT_MS,
        cv2.CAP_PROP_N_THREADS: 1,  # each further decoding thread holds a frame back
    }
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, [each for pair in options.items() for each in pair])


def follow(capture: cv2.VideoCapture, watch: FreezeWatch, wanted: threading.Event) -> Iterator[Frame | None]:
    """Drains a live source. A frame that took no waiting lay in a buffer, so it is old."""
    while True:
        idle_before = time.monotonic() - time.thread_time()
        if not capture.grab():
            raise CameraLost("has stopped sending")
        taken = time.monotonic()
        waited = taken - time.thread_time() - idle_before > WAITED_S
        bgr = capture.retrieve()[1] if waited and wanted.is_set() else None
        if bgr is not None and watch.is_new(bgr):
            yield Frame(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), taken=taken)
        else:
            yield None


def _play(capture: cv2.VideoCapture) -> Iterator[Frame]:
    """Plays a recording at its own rate, over and over."""
    rate = capture.get(cv2.CAP_PROP_FPS)
    period_s = 1 / (rate if 0 < rate <= 240 else USUAL_FRAMES_PER_S)
    due = time.monotonic()
    while True:
        decoded, bgr = capture.read()
        if not decoded:
            capture.set(cv2.CAP_PROP_POS_FRAMES, 0)
            decoded, bgr = capture.read()
        if not decoded:
            raise CameraLost("holds no picture that can be decoded")
        due = max(due + period_s, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0))
        yield Frame(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), taken=time.monotonic())
