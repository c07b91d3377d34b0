"""The configuration's `camera` section, which chooses a USB camera's mode."""

import re

import msgspec

AUTO = "auto"


class CameraSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    size: str = AUTO  # or WIDTHxHEIGHT
    format: str = AUTO  # or a V4L2 code, such as MJPG or YUYV

    def __post_init__(self) -> None:
        if self.size.lower() != AUTO and not self.pixels:
            raise ValueError("size is auto, or a width and height such as 1920x1080")
        if not re.fullmatch(r"[A-Za-z0-9]{3,4}", self.code or AUTO):
            raise ValueError("format is auto, or a code of four letters such as MJPG or YUYV")

    @property
    def pixels(self) -> tuple[int, int] | None:
        size = re.fullmatch(r"([1-9][0-9]{1,4}) *[xX×*] *([1-9][0-9]{1,4})", self.size)
        return (int(size[1]), int(size[2])) if size else None

    @property
    def code(self) -> str | None:
        """Windows and cameras' leaflets have other names for the two usual formats."""
        code = self.format.upper()
        return None if code == AUTO.upper() else {"MJPEG": "MJPG", "YUY2": "YUYV"}.get(code, code)
