"""The pictures of a report: each field with its outlines, and single objects at one scale."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import cv2
import msgspec
import numpy as np

from station.casework.frames import load_frame
from station.errors import StationError
from station.imaging.resize import shrink
from station.record.case_record import CaseRecord, FieldRecord, ObjectRecord
from station.record.map_picture import MapPainter
from station.record.maps import MapRecord
from station.record.objects import FieldObjects, read_objects
from station.reports import plots
from station.reports.context import ExportContext
from station.reports.painting import draw_polygons, embedded, square_crop

PICTURE_SIDES = ((4, 1400), (24, 840))  # up to so many fields, each has this side
SMALLEST_SIDE = 480
MOST_PLATES, MOST_MAPS = 48, 4
MAP_SIDE = 1200
CROP_MARGIN = 1.25  # times the longer side of a large object
STATUS_COLOURS = {
    "counted": "#7cff4d",
    "excluded": "#e0182d",
    "counted before": "#ffffff",
    "left out": "#1d2230",
}
Place = tuple[int, int]  # a field's id and an object's


@dataclass
class Plate:
    field: FieldRecord
    picture: str | None  # None where the stored one is missing or damaged

    @property
    def scale_bar(self) -> tuple[float, str]:
        return _scale_bar(self.field.width * (self.field.mpp or 1), _unit(self.field))


@dataclass
class Overview:
    chart: MapRecord
    picture: str
    width_percent: float  # of the page's
    scale_bar: tuple[float, str]
    centres: dict[int, list[float]]  # of the fields that have a plate, in per cent across and down


@dataclass
class Pictures:
    maps: list[Overview] = field(default_factory=list)
    plates: list[Plate] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)  # the colour of each kind of outline that is drawn
    crops: dict[Place, str] = field(default_factory=dict)
    crop_sides: dict[str, float] = field(default_factory=dict)  # by unit: µm, or px for a field with no scale


def outline_colour(record: CaseRecord, one: ObjectRecord) -> tuple[int, ...]:
    return tuple(bytes.fromhex(_look(record, one)[1][1:]))


def draw_pictures(context: ExportContext, wanted: Collection[Place], outlined: Collection[Place]) -> Pictures:
    """Each stored picture is decoded once, for its plate and for the crops of `wanted`."""
    pictures = Pictures()
    boxes: dict[int, dict[int, list[int]]] = defaultdict(dict)
    lengths = defaultdict(list)
    for each in context.measured() if wanted else ():
        for number, box in zip(each.measurements.ids.tolist(), each.measurements.boxes.tolist(), strict=True):
            if (each.field.id, number) in wanted:
                boxes[each.field.id][number] = box
                lengths[_unit(each.field)].append(max(box[2:]) * (each.field.mpp or 1))
    for unit, found in lengths.items():  # none is cut, and one giant does not shrink the others further
        pictures.crop_sides[unit] = max(*found, CROP_MARGIN * float(np.percentile(found, 90)))
    side = next((side for most, side in PICTURE_SIDES if len(context.fields) <= most), SMALLEST_SIDE)
    shown = _most_telling(context)
    for stored in (each for each in context.fields if each.id in shown or each.id in boxes):
        try:
            rgb = load_frame(context.store.pictures, stored).rgb
        except StationError:
            pictures.plates += [Plate(stored, None)] * (stored.id in shown)
            continue
        drawing = context.store.fields.drawing(stored.id) if boxes[stored.id] and outlined else None
        for number, box in boxes[stored.id].items():
            length = round(pictures.crop_sides[_unit(stored)] / (stored.mpp or 1))
            pieces = drawing.outlines.polygons() if drawing and (stored.id, number) in outlined else ()
            own = [points for owner, points in pieces if owner == number]
            pictures.crops[stored.id, number] = embedded(square_crop(rgb, box, length, own))
        if stored.id not in shown:
            continue
        scale = side / max(rgb.shape[:2])  # a small picture is enlarged, so that its outlines are fine
        canvas = cv2.resize(shrink(rgb, side), [max(round(each * scale), 1) for each in rgb.shape[1::-1]])
        if measured := read_objects(context.store, context.record, stored):
            pictures.legend |= _draw_outlines(context, measured, canvas, scale)
        if region := stored.region:
            x, y, width, height = (round(each * scale) for each in msgspec.structs.astuple(region))
            cv2.rectangle(canvas, (x, y), (x + width, y + height), (11, 87, 208), 3)
        pictures.plates.append(Plate(stored, embedded(canvas, 85)))
    if len(context.fields) > 1:
        joined = [each for each in context.record.maps if len(each.fields) > 1][:MOST_MAPS]
        pictures.maps = list(filter(None, (_overview(context, each, shown) for each in joined)))
    return pictures


def _most_telling(context: ExportContext) -> set[int]:
    """The worst field and the flagged ones, and others spread evenly over the case."""
    ids = [each.id for each in context.fields]
    first = [each.id for each in context.fields if each.flag][: MOST_PLATES // 2]
    spread = (ids[len(ids) * step // MOST_PLATES] for step in range(MOST_PLATES) if ids)
    worst = [each for each in ids if each == context.record.worst_field]
    return set(list(dict.fromkeys([*worst, *first, *spread]))[:MOST_PLATES])


def _overview(context: ExportContext, chart: MapRecord, numbered: set[int]) -> Overview | None:
    left, top, right, bottom = chart.bounds
    width, height = right - left, bottom - top
    pitch = max(width, 2 * height) / MAP_SIDE
    size = max(round(width / pitch), 1), max(round(height / pitch), 1)
    try:
        rgb = MapPainter().paint(context.store, chart, context.record.fields, (left, top), pitch, size)
    except StationError:  # that field's plate says what is wrong
        return None
    centres = {
        each.field: (100 * (np.mean(each.corners, axis=0) - (left, top)) / (width, height)).round(1).tolist()
        for each in chart.fields
        if each.field in numbered
    }
    bar = _scale_bar(width, chart.unit)
    return None if rgb is None else Overview(chart, embedded(rgb), 100 * size[0] / MAP_SIDE, bar, centres)


def _scale_bar(width: float, unit: str) -> tuple[float, str]:
    """Its length in per cent of `width`, and in words."""
    length = plots.round_below(width / 4)
    return round(100 * length / width, 2), f"{length:g} {unit}"


def _unit(stored: FieldRecord) -> str:
    return "µm" if stored.mpp else "px"


def _look(record: CaseRecord, one: ObjectRecord) -> tuple[str, str]:
    """What its outline stands for, and in which colour."""
    if one.status == "counted" and one.type in record.colours:
        return one.type, record.colours[one.type]
    return one.status, STATUS_COLOURS[one.status]


def _draw_outlines(
    context: ExportContext, measured: FieldObjects, canvas: np.ndarray, scale: float
) -> dict[str, str]:
    """They go into the picture, since a PDF of thousands of paths takes minutes. Returns their legend."""
    looks = {one.id: _look(context.record, one) for one in measured.objects}
    polygons, drawing = defaultdict(list), context.drawing(measured)
    for outlines in filter(None, (drawing.outlines, drawing.nuclei)):
        for number, points in outlines.polygons():
            if number in looks:
                polygons[looks[number]].append(points)
    for (name, colour), lines in polygons.items():
        thickness = 1 + (max(canvas.shape) > SMALLEST_SIDE) + 2 * (name == "excluded")
        draw_polygons(canvas, lines, scale, colour, thickness)
    return dict(polygons.keys())
