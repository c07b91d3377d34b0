"""How one picture lies in another, or on a map. Points are complex numbers, x + iy, with y downwards."""

import cmath
import math

import msgspec
import numpy as np

from station.imaging.placement import Placement


class Pose(msgspec.Struct, frozen=True, array_like=True):
    """It takes a picture's pixel p to p × zoom × e^(i × turn) + (x + iy)."""

    x: float = 0.0
    y: float = 0.0
    zoom: float = 1.0
    turn: float = 0.0  # radians, clockwise

    @classmethod
    def of(cls, origin: complex, factor: complex) -> "Pose":
        return cls(float(origin.real), float(origin.imag), float(abs(factor)), cmath.phase(factor))

    @classmethod
    def from_placement(cls, placement: Placement) -> "Pose":
        """Of the earlier field in the new one."""
        x, y = placement.carried(np.zeros((1, 2)))[0].tolist()
        return cls(x, y, placement.zoom, math.radians(placement.turn))

    @property
    def origin(self) -> complex:
        return complex(self.x, self.y)

    @property
    def factor(self) -> complex:
        return cmath.rect(self.zoom, self.turn)

    def __call__(self, point: complex) -> complex:
        return point * self.factor + self.origin

    def after(self, inner: "Pose") -> "Pose":
        return Pose.of(self(inner.origin), self.factor * inner.factor)

    def inverse(self) -> "Pose":
        return Pose.of(-self.origin / self.factor, 1 / self.factor)

    def corners(self, width: float, height: float) -> list[tuple[float, float]]:
        points = map(self, (0, width, complex(width, height), complex(0, height)))
        return [(round(point.real, 2), round(point.imag, 2)) for point in points]

    def placement(self, size: tuple[int, int], new_size: tuple[int, int]) -> Placement:
        """Of an earlier field of `size` that lies so in a new one."""
        centre, half = self(complex(*size) / 2), complex(*size) * self.zoom / 2
        near, far = centre - half, centre + half
        return Placement(
            near.real, near.imag, far.real, far.imag, self.zoom, *new_size, math.degrees(self.turn)
        )


class Lead(msgspec.Struct, frozen=True, array_like=True):
    """Where an earlier field lies in a new one by the stage's movement, and not by comparing the two."""

    field: int
    pose: Pose
    travelled: float  # in field widths, since the place was last checked against a picture


class ViewPlace(msgspec.Struct, frozen=True):
    """Where the live view is, in the pixels of a field. So it holds however the map is solved."""

    field: int
    pose: Pose
    width: int
    height: int


class Place(msgspec.Struct, frozen=True, array_like=True):
    island: int  # the id of the first field of those that are joined to this one
    pose: Pose  # in µm; or in the pixels of that first field, if its scale is unknown
