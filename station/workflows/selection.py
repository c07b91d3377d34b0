"""Choosing objects by their places, so that a person's choice outlasts a new segmentation."""

import msgspec
import numpy as np

from station.errors import StationError
from station.imaging.region import Region
from station.workflows.protocol import TYPE, Measurements

Point = tuple[float, float]


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which objects of a picture the label is about."""

    subject: bool = False  # a table's row: what the workflow takes the picture to be of
    region: Region | None = None
    added: tuple[Region, ...] = ()  # rectangles round objects that a person pointed out
    only: Point | None = None
    without: tuple[Point, ...] = ()
    types: tuple[tuple[Point, str], ...] = ()  # that a person gave

    def of(self, measurements: Measurements) -> Measurements:
        if self.subject and measurements.subject is not None:
            return measurements.only(measurements.ids == measurements.subject)
        rows, measurements = np.arange(len(measurements.ids)), self._retyped(measurements)
        if self.only:
            return measurements.only(rows == row_at(measurements, self.only))
        dropped = [row for place in self.without if (row := row_at(measurements, place)) is not None]
        return measurements.only(np.delete(rows, dropped)) if dropped else measurements

    def _retyped(self, measurements: Measurements) -> Measurements:
        names = next((column.categories for column in measurements.columns if column.name == TYPE), ())
        if not (self.types and names):
            return measurements
        retyped = msgspec.structs.replace(measurements, values=measurements.values.copy())
        codes = retyped.column(TYPE)
        for place, name in self.types:
            if codes is not None and name in names and (row := row_at(retyped, place)) is not None:
                codes[row] = names.index(name)
        return retyped


OF_A_ROW = Selection(subject=True)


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
