"""From what a user types after `--source` to a camera."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from station.cameras.devices import NUMBERED, device_path
from station.cameras.protocol import Camera
from station.cameras.settings import CameraSettings
from station.errors import StationError
from station.imaging.limits import SUFFIXES

VIDEO_SUFFIXES = {".avi", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpg", ".ts", ".webm", ".wmv"}
STREAM_SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "tcp", "udp")
SIMULATED_SIZE = (768, 576)
SIMULATED_MPP = 0.25  # a ×40 objective, unless the slide needs a finer one
SIMULATED_SIDES = range(64, 2049)
SIMULATED_SEED = 1_000_003  # a patient that no simulated library holds
LOGIN = re.compile(r"(?i)(user|usr|login|pass|pw|token|auth|key|secret|sig)[a-z]*=.*?(?=[&;/]|_[a-z]+=|$)")


def open_camera(
    source: str, workflow: str = "tissue", settings: CameraSettings | None = None, start_up: bool = False
) -> Camera:
    """Never blocks. A source that is only absent opens, and its `read` raises CameraLost until it comes.

    `start_up` lets a motorised microscope go to its starting position. Give it only as the daemon starts.
    """
    return _opener(source, workflow, settings or CameraSettings(), start_up)()


def check_source(source: str) -> None:
    """Raises StationError for a source that can never work. Opens no camera and loads no driver."""
    _opener(source, "", CameraSettings(), False)


def source_name(source: str) -> str:
    """The source as it may be printed and stored.

    Cameras take passwords in the user part, the path and the query, so a URL keeps only its host.
    """
    if device := NUMBERED.fullmatch(source):
        return f"device {int(device[1])}"
    if "://" not in source:
        return "a mistyped address" if re.search(r":.*[@=]", source) else source
    address = re.fullmatch(r"(\w+://)(?:[^/?#]*@)?((?:[\w.-]+|\[[\w:.]+\])(?::\d+)?)(?:[/?#][^@]*)?", source)
    return address[1].lower() + address[2] if address else "network stream"


def stream_identity(address: str) -> str:
    """Its name, with a short digest of its path and query. A change of login does not change it."""
    place = re.sub(r"^\w+://(?:[^/?#]*@)?", "", address)
    return f"{source_name(address)} #{hashlib.sha256(os.fsencode(LOGIN.sub('', place))).hexdigest()[:6]}"


def _opener(source: str, workflow: str, settings: CameraSettings, start_up: bool) -> Callable[[], Camera]:
    if source == "sim" or source.startswith("sim:"):
        return partial(_open_simulated, workflow, *_simulated_view(source))
    if device := device_path(source):
        return partial(_open_usb, device, source_name(source), settings)
    if "://" in source:
        scheme, rest = source.split("://", 1)
        if scheme.lower() not in STREAM_SCHEMES or not rest:
            raise StationError(f"a stream's address is SCHEME://HOST/PATH, with {', '.join(STREAM_SCHEMES)}")
        return partial(
            _open_video, f"{scheme.lower()}://{rest}", source_name(source), stream_identity(source)
        )
    return _path_opener(source, start_up)


def _path_opener(source: str, start_up: bool) -> Callable[[], Camera]:
    # os.path answers False where pathlib raises, as on a share whose server is down.
    path = Path(os.path.expanduser(source)).absolute()  # noqa: PTH111
    is_folder, is_file = os.path.isdir(path), os.path.isfile(path)  # noqa: PTH112, PTH113
    suffix = "" if is_folder else path.suffix.lower()
    if not source.strip() or (source_name(source) != source and not (is_folder or is_file)):
        raise StationError("the source is not sim, a folder, a device number, a video, a URL or a .cfg file")
    if suffix in SUFFIXES:
        from station.slides.whole_slide import WholeSlide, is_whole_slide

        if suffix == ".svs" or is_whole_slide(path, over_megapixels=0):
            WholeSlide(path)  # which refuses a file that cannot be opened
            return partial(_open_slide, path)
        raise StationError(
            f"{source} is one picture: give its folder as the source, or use `station capture`"
        )
    if suffix == ".cfg":
        if not find_spec("pymmcore_plus"):
            raise StationError("a Micro-Manager camera needs the extra: pip install '.[micromanager]'")
        return partial(_open_micro_manager, path, start_up)
    if suffix in VIDEO_SUFFIXES or is_file:
        return partial(_open_video, str(path), str(path), str(path))
    return partial(_open_folder, path)  # which may be a share that is not mounted yet


def _simulated_view(source: str) -> tuple[int, int, float | None]:
    """Width, height and µm per pixel."""
    if source == "sim":
        return *SIMULATED_SIZE, None
    view = re.fullmatch(r"sim:([0-9]{1,5})[x×]([0-9]{1,5})(?:/(0\.[1-9][0-9]*))?", source)
    if not view or int(view[1]) not in SIMULATED_SIDES or int(view[2]) not in SIMULATED_SIDES:
        raise StationError(
            "a simulated camera is sim, sim:WIDTHxHEIGHT or sim:WIDTHxHEIGHT/MPP, "
            f"from {SIMULATED_SIDES[0]} to {SIMULATED_SIDES[-1]} pixels a side and 0.1 to 0.9 µm per pixel"
        )
    return int(view[1]), int(view[2]), float(view[3]) if view[3] else None


def _open_simulated(workflow: str, width: int, height: int, mpp: float | None) -> Camera:
    from station.cameras.simulated import SimulatedCamera
    from station.workflows.registry import build_slide

    slide = build_slide(workflow, seed=SIMULATED_SEED)
    return SimulatedCamera(slide, width, height, mpp or min(slide.mpp, SIMULATED_MPP))


def _open_usb(device: Path, name: str, settings: CameraSettings) -> Camera:
    from station.cameras.usb import UsbCamera

    return UsbCamera(device, name, settings)


def _open_video(address: str, name: str, identity: str) -> Camera:
    from station.cameras.video import open_video

    return open_video(address, name, identity)


def _open_micro_manager(configuration: Path, start_up: bool) -> Camera:
    from station.cameras.micro_manager import MicroManagerCamera

    return MicroManagerCamera(configuration, start_up)


def _open_slide(path: Path) -> Camera:
    from station.cameras.virtual import VirtualMicroscope

    return VirtualMicroscope(path)


def _open_folder(folder: Path) -> Camera:
    from station.cameras.folder import FolderCamera

    return FolderCamera(folder)
