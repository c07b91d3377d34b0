"""The local video devices, and the names of theirs that outlast unplugging."""

import re
from pathlib import Path

import msgspec

DEV = Path("/dev")
VIDEO_DEVICES = Path("/sys/class/video4linux")
NUMBERED = re.compile(r"(?:/dev/video)?([0-9]{1,3})")


class Device(msgspec.Struct, frozen=True):
    source: str  # what to give to --source
    name: str


def device_path(source: str) -> Path | None:
    """The device that a source names, whether or not it is plugged in."""
    if numbered := NUMBERED.fullmatch(source):
        return DEV / f"video{int(numbered[1])}"
    path = Path(source)
    return path if path.is_relative_to(DEV / "v4l") or (path.parent == DEV and not path.is_dir()) else None


def lasting_path(device: Path) -> str | None:
    """Numbers go by the order of plugging in; udev's links go by make and serial number.

    Two cameras of one make may lack serial numbers, so a path by USB socket stays what it is.
    """
    if device.is_relative_to(DEV / "v4l"):
        return str(device)
    links = sorted(DEV.glob("v4l/by-id/*"))
    return next((str(link) for link in links if link.resolve() == device.resolve()), None)


def list_devices() -> list[Device]:
    """Without opening any. A camera's further nodes carry only metadata."""
    nodes = sorted(VIDEO_DEVICES.glob("video*"), key=lambda node: int(node.name.removeprefix("video")))
    return [
        Device(
            lasting_path(DEV / node.name) or node.name.removeprefix("video"),
            (node / "name").read_text(errors="replace").strip(),
        )
        for node in nodes
        if (node / "index").read_text().strip() == "0"
    ]
