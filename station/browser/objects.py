"""What the page is told of one field and its objects."""

from typing import Any

import numpy as np

from station.browser.pyramid import Pyramid
from station.casework.target import measurements_of
from station.errors import StationError
from station.imaging.encode import encode_png
from station.imaging.outlines import Outlines
from station.imaging.region import Region
from station.record.case_record import ObjectRecord
from station.record.objects import read_objects
from station.record.pictures import CROP_MARGIN
from station.record.reader import read_record
from station.record.wording import with_unit
from station.store.fields import Drawing, StoredField
from station.store.store import Store
from station.workflows.protocol import Measurements
from station.workflows.registry import build_workflow


def stored_field(store: Store, field_id: int) -> StoredField:
    if field := store.fields.get(field_id):
        return field
    raise StationError("there is no such field")


def drawing_of(store: Store, field_id: int) -> Drawing:
    if drawing := store.fields.drawing(field_id):
        return drawing
    raise StationError("the field has no outlines")


def object_records(store: Store, field_id: int) -> list[ObjectRecord]:
    with store.db.snapshot():
        record = read_record(store, store.cases.by_id(stored_field(store, field_id).case_id).name)
        fields = (read_objects(store, record, field) for field in record.fields if field.id == field_id)
        return found.objects if (found := next(fields, None)) else []


def object_lines(store: Store, field_id: int, object_id: int | None) -> list[dict[str, str]]:
    measurements = measurements_of(store, stored_field(store, field_id))
    return measurement_lines(measurements, _row_of(measurements, object_id))


def measurement_lines(measurements: Measurements, row: int) -> list[dict[str, str]]:
    """With the members of a `QuantityLine` that the page shows. Sizes come first."""
    pairs = zip(measurements.columns, measurements.values[row].tolist(), strict=False)
    return [
        {
            "key": column.name,
            "title": column.label,
            "meaning": column.meaning,
            "text": with_unit(value, column.unit(measurements.mpp)),
        }
        for column, value in sorted(pairs, key=lambda pair: not pair[0].length_power)
        if column.shown and not column.categories
    ]


def close_up(store: Store, pyramid: Pyramid, field_id: int, object_id: int | None) -> dict[str, Any]:
    """One object's outlines, the shape that its values describe if they do, and a PNG of `region`."""
    with store.db.snapshot():
        field = stored_field(store, field_id)
        measurements, drawing = measurements_of(store, field), drawing_of(store, field_id)
        workflow = build_workflow(store.cases.by_id(field.case_id).workflow, store.settings)
    row = _row_of(measurements, object_id)
    x, y, width, height = measurements.boxes[row].tolist()
    margin = round(CROP_MARGIN * max(width, height))
    region = Region(x - margin, y - margin, width + 2 * margin, height + 2 * margin)
    region = region.clipped(field.width, field.height)
    return {
        "region": region,
        "outlines": [*_polygons(drawing.outlines, object_id), *_polygons(drawing.nuclei, object_id)],
        "sketch": workflow.sketch(measurements, row) if field.version == workflow.version else None,
        "picture": encode_png(pyramid.level(store, field, 0)[region.slices]),
    }


def _row_of(measurements: Measurements, object_id: int | None) -> int:
    if object_id not in (ids := measurements.ids.tolist()):
        raise StationError("the field has no such object")
    return ids.index(object_id)


def _polygons(outlines: Outlines | None, object_id: int | None) -> list[np.ndarray]:
    return [polygon for number, polygon in outlines.polygons() if number == object_id] if outlines else []
