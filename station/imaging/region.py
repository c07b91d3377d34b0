"""A rectangle that a person drew."""

import msgspec

from station.errors import StationError


class Region(msgspec.Struct, frozen=True):
    """In pixels of the upright picture."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "Region":
        try:
            x, y, width, height = (int(part) for part in text.split(","))
        except ValueError:
            raise StationError(f"a region is four whole numbers X,Y,W,H, not {text!r}") from None
        return cls(x, y, width, height)

    def clipped(self, width: int, height: int) -> "Region":
        """The part inside a picture of that size."""
        if self.width <= 0 or self.height <= 0:
            raise StationError(f"the rectangle {self} has no area")
        left, top = max(self.x, 0), max(self.y, 0)
        right, bottom = min(self.x + self.width, width), min(self.y + self.height, height)
        if left >= right or top >= bottom:
            raise StationError(f"the rectangle {self} is outside the {width}×{height} picture")
        return Region(left, top, right - left, bottom - top)

    def widened(self, margin: int) -> "Region":
        return Region(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.width},{self.height}"
