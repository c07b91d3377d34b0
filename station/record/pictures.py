"""The pictures that go with a record: an object's crop, and a similar reference."""

from typing import NamedTuple

import numpy as np

from station.casework.frames import load_frame
from station.imaging.region import Region
from station.store.store import Store
from station.workflows.assessment import Neighbour
from station.workflows.protocol import Measurements

CROP_MARGIN = 0.3  # of the object's longer side


class ReferenceView(NamedTuple):
    rgb: np.ndarray  # the whole picture
    mpp: float | None
    measurements: Measurements | None
    row: int | None  # of the cell that is meant; None for the whole picture

    @property
    def crop(self) -> np.ndarray:
        if self.measurements is None or self.row is None:
            return self.rgb
        return crop_object(self.rgb, self.measurements.boxes[self.row])


def crop_object(rgb: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A square round one row of `Measurements.boxes`, as far as the picture reaches."""
    x, y, width, height = box.tolist()
    side = round(max(width, height) * (1 + 2 * CROP_MARGIN))
    square = Region(x + (width - side) // 2, y + (height - side) // 2, side, side)
    return np.ascontiguousarray(rgb[square.clipped(rgb.shape[1], rgb.shape[0]).slices])


def reference_view(store: Store, version: str | None, neighbour: Neighbour) -> ReferenceView | None:
    """`version` is the record's. None once the reference has left the library."""
    if (stored := store.references.picture(neighbour.field)) is None:
        return None
    measurements = store.references.measurements(stored.id, version or "")
    ids = measurements.ids.tolist() if measurements else []
    row = ids.index(neighbour.object) if neighbour.object in ids else None
    return ReferenceView(load_frame(store.pictures, stored).rgb, stored.mpp, measurements, row)
