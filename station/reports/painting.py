"""Outlines drawn into pictures, squares cut out of them, and pictures as a page embeds them."""

import base64
from collections.abc import Sequence

import cv2
import numpy as np

from station.imaging.encode import encode_jpeg
from station.imaging.outlines import SUBPIXEL_BITS
from station.imaging.resize import shrink

CROP_SIDE = 160


def embedded(rgb: np.ndarray, quality: int = 88) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(rgb, quality)).decode()


def draw_polygons(
    canvas: np.ndarray, polygons: Sequence[np.ndarray], scale: float, colour: str, thickness: int
) -> None:
    """`canvas` is `scale` times the size that they were traced at; `colour` is "#rrggbb"."""
    lines = [(((each + 0.5) * scale - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32) for each in polygons]
    cv2.polylines(
        canvas, lines, True, tuple(bytes.fromhex(colour[1:])), thickness, cv2.LINE_AA, SUBPIXEL_BITS
    )


def square_crop(rgb: np.ndarray, box: list[int], length: int, outline: Sequence[np.ndarray]) -> np.ndarray:
    """`length` pixels of the picture each way, centred on the box, and white beyond the picture's edge."""
    left, top = (box[axis] + (box[axis + 2] - length) // 2 for axis in (0, 1))
    inside = rgb[max(top, 0) : top + length, max(left, 0) : left + length]
    square = np.full((length, length, 3), 255, np.uint8)
    square[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    crop = cv2.resize(shrink(square, CROP_SIDE), (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_CUBIC)
    draw_polygons(crop, [each - (left, top) for each in outline], CROP_SIDE / length, "#7cff4d", 1)
    return crop
