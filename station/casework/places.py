"""Naming an object by its place, so that a person's choice outlasts a new segmentation."""

import numpy as np

from station.errors import StationError
from station.store.cases import Point
from station.workflow import Measurements


def place_of(measurements: Measurements, object_id: int) -> Point:
    rows = np.flatnonzero(measurements.ids == object_id)
    if not len(rows):
        raise StationError(f"this field has nothing measured with the number {object_id}")
    x, y = measurements.centres[rows[0]].tolist()
    return x, y


def row_at(measurements: Measurements, place: Point) -> int | None:
    """The object centred there, give or take a third of its size."""
    if not len(measurements.ids):
        return None
    offsets = np.abs((measurements.centres - place) / measurements.boxes[:, 2:]).max(axis=1)
    return int(offsets.argmin()) if offsets.min() <= 1 / 3 else None
