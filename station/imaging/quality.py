"""Whether a picture is fit to measure."""

import cv2
import msgspec

from station.imaging.frame import Frame
from station.imaging.writing import shrink


class Quality(msgspec.Struct, frozen=True):
    focus: float  # 0 to 1; below 0.5 is out of focus
    exposure: float  # 0 to 1: the level of the brightest parts
    tissue: float  # 0 to 1: the share of the picture that is not blank glass
    problem: str | None = None  # why the field is left out of the suggestion
    warnings: tuple[str, ...] = ()


def judge(frame: Frame) -> Quality:
    green = cv2.extractChannel(shrink(frame.rgb, 768), 1)
    tissue = float((green < 0.85 * green.max()).mean())
    focus = min(float(cv2.Laplacian(green, cv2.CV_16S).std()) / 8, 1.0)
    problem = "blank glass" if tissue < 0.01 else "out of focus" if focus < 0.5 else None
    return Quality(focus, float(green.max()) / 255, tissue, problem)
