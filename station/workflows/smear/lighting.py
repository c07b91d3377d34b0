"""The light that a picture was taken in: the colour of bare glass, and an eyepiece's black surround."""

import cv2
import numpy as np

from station.imaging.resize import resized

_LOCAL_UM = 36  # wide enough to hold some glass, and narrow enough to follow glare and vignetting
_SKETCH_SIDE = 160
_LEAST_LIGHT = 0.5  # of the film's usual brightness: anything dimmer may be surround
_BLACK = 0.35  # and a surround is, on the whole, dimmer than this


def glass_colour(rgb: np.ndarray) -> np.ndarray:
    """The (3,) float32 colour of the background: the median of the brightest tenth of the picture."""
    step = max(1, round((rgb.shape[0] * rgb.shape[1]) ** 0.5 / 50))
    pixels = rgb[::step, ::step].reshape(-1, 3).astype(np.float32)
    brightest = np.argsort(pixels.sum(axis=1))[-(len(pixels) // 10 + 1) :]
    return np.maximum(np.sort(pixels[brightest], axis=0)[len(brightest) // 2], 16)


def glass_near(rgb: np.ndarray, point: np.ndarray, mpp: float) -> np.ndarray:
    """The colour of the glass round (x, y)."""
    reach = max(round(_LOCAL_UM / mpp / 2), 1)
    x, y = (round(value) for value in point)
    return glass_colour(rgb[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach])


def lit_area(rgb: np.ndarray) -> np.ndarray | None:
    """A uint8 mask of what lies inside an eyepiece's circle or a black frame; None if all of it does.

    The lit area is convex, which tells a black surround from a dark cell at the picture's edge.
    """
    height, width = rgb.shape[:2]
    step = max(1, max(height, width) // _SKETCH_SIDE)
    light = np.maximum.reduce(cv2.split(np.ascontiguousarray(rgb[::step, ::step])))
    usual = np.median(light[light >= np.quantile(light, 0.97) / 4])
    lit = (light > _LEAST_LIGHT * usual).view(np.uint8)
    outlines, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    largest = max(map(cv2.contourArea, outlines))
    hull = cv2.convexHull(np.concatenate([one for one in outlines if cv2.contourArea(one) >= largest / 20]))
    inside = cv2.fillConvexPoly(np.zeros_like(lit), hull, 255)
    if np.count_nonzero(inside) > 0.98 * inside.size or np.median(light[inside == 0]) > _BLACK * usual:
        return None
    inside = cv2.erode(inside, np.ones((3, 3), np.uint8))  # the rim is dim and fringed with colour
    return (resized(inside, width, height) > 127).view(np.uint8)


def without_surround(rgb: np.ndarray, lit: np.ndarray | None) -> np.ndarray:
    """The picture with bare glass in place of whatever is not lit."""
    if lit is None:
        return rgb
    x, y, width, height = cv2.boundingRect(lit)
    glass = glass_colour(rgb[y : y + height, x : x + width] if width else rgb)
    return cv2.copyTo(rgb, lit, np.tile(glass.astype(np.uint8), (*lit.shape, 1)))
