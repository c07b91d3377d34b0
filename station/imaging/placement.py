"""Where an earlier field lies in a new one."""

import math

import cv2
import msgspec
import numpy as np

from station.imaging.region import Region


class Placement(msgspec.Struct, frozen=True, omit_defaults=True):
    """The earlier field's rectangle, in the pixels of a new field of `width` × `height`."""

    left: float
    top: float
    right: float
    bottom: float
    zoom: float  # the size of an earlier pixel
    width: int
    height: int
    turn: float = 0.0  # degrees by which the rectangle is then turned clockwise about its centre

    @property
    def share(self) -> float:
        """How much of the new field the earlier one showed, from 0 to 1."""
        earlier = _corners(self.right - self.left, self.bottom - self.top)
        new = self._from_new(_corners(self.width, self.height))
        area, _ = cv2.intersectConvexConvex(earlier.astype(np.float32), new.astype(np.float32))
        return round(area / (self.width * self.height), 5)

    def carried(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) points of the earlier field, in the pixels of the new one."""
        return (points * self.zoom - self._half) @ self._rotation.T + self._centre

    def covers(self, places: np.ndarray, region: Region | None = None) -> np.ndarray:
        """Which (n, 2) points x, y or (n, 4) boxes x, y, width, height lay in the earlier field.

        An object that reaches that field's border was cut there and not counted, so it is not covered.
        `region`, in the earlier field's own pixels, is the part that it was confined to.
        """
        near, far = np.zeros(2), 2 * self._half
        if region:
            near = np.array([region.x, region.y]) * self.zoom
            far = np.minimum(near + np.array([region.width, region.height]) * self.zoom, far)
        if places.shape[1] == 2:
            points = self._from_new(places)
            return np.all((points >= near) & (points < far), axis=1)
        centres = self._from_new(places[:, :2] + places[:, 2:] / 2)
        reach = np.sqrt((places[:, 2:] / 2) ** 2 @ self._rotation**2)  # of the ellipse in each box
        own = self._from_new(_corners(self.width, self.height))  # a border beyond these cut nothing here
        after_near = (centres - reach > near + 0.5) | (near < own.min(axis=0) + 0.5)
        before_far = (centres + reach < far - 0.5) | (far + 0.5 > own.max(axis=0))
        return np.all(after_near & before_far, axis=1)

    def _from_new(self, points: np.ndarray) -> np.ndarray:
        """Along the earlier field's sides from its corner, but still in new pixels."""
        return (points - self._centre) @ self._rotation + self._half

    @property
    def _half(self) -> np.ndarray:
        return np.array([self.right - self.left, self.bottom - self.top]) / 2

    @property
    def _centre(self) -> np.ndarray:
        return np.array([self.left + self.right, self.top + self.bottom]) / 2

    @property
    def _rotation(self) -> np.ndarray:
        cosine, sine = math.cos(math.radians(self.turn)), math.sin(math.radians(self.turn))
        return np.array([[cosine, -sine], [sine, cosine]])


def _corners(width: float, height: float) -> np.ndarray:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)
