"""The cells of many fields as one table."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from station.workflows.protocol import Field
from station.workflows.smear import columns

_SAME_PIXELS = 1.5  # by the ruler, pixels within this factor come from one camera and objective


class Cells(NamedTuple):
    values: np.ndarray  # (n, features)
    fields: np.ndarray  # (n,) Field.id
    ids: np.ndarray  # (n,) object ids
    in_um: np.ndarray  # (n,) whether areas are in µm²
    corrections: list[str | None]

    def only(self, rows: np.ndarray) -> "Cells":
        corrections = [self.corrections[row] for row in rows]
        return Cells(self.values[rows], self.fields[rows], self.ids[rows], self.in_um[rows], corrections)

    @property
    def whole(self) -> np.ndarray:
        return columns.whole(self.values)


def gather(fields: Sequence[Field]) -> Cells:
    """The cells of at least one usable field."""
    measured = [field.measurements for field in fields]
    counts = [len(one.ids) for one in measured]
    return Cells(
        np.concatenate([one.values for one in measured]),
        np.repeat([field.id for field in fields], counts),
        np.concatenate([one.ids for one in measured]),
        np.repeat([one.mpp is not None for one in measured], counts),
        [field.corrections.get(number) for field in fields for number in field.measurements.ids.tolist()],
    )


class SizeUnit(msgspec.Struct, frozen=True):
    """What a set of areas is counted in. Areas are compared only within one unit."""

    in_um: bool
    pixel_um: float  # by the ruler; it tells one camera's pixels from another's

    def fits(self, cells: Cells) -> np.ndarray:
        if self.in_um:
            return cells.in_um
        ratio = cells.values[:, columns.WORKING_MPP.start] / self.pixel_um
        return ~cells.in_um & (ratio < _SAME_PIXELS) & (ratio > 1 / _SAME_PIXELS)

    def suits(self, cells: Cells) -> bool:
        """The ruler misreads a picture now and then, so a few may seem to have other pixels."""
        return bool(np.all(cells.in_um == self.in_um) and self.fits(cells).mean() >= 0.9)


def size_unit(cells: Cells) -> SizeUnit | None:
    """The one unit of all these cells, if they have one."""
    unit = SizeUnit(bool(cells.in_um[0]), float(np.median(cells.values[:, columns.WORKING_MPP])))
    return unit if unit.suits(cells) else None
