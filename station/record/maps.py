"""A case's maps: one for each group of fields that are joined to one another."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from station.slides.layout import solve_places
from station.slides.pose import Place, Pose, ViewPlace
from station.store.fields import StoredField
from station.support.text import counted, number
from station.workflows.assessment import Layer

Corners = list[tuple[float, float]]
# Viridis, from the least to the most.
_RAMP = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
_solved: tuple[object, dict[int, Place]] = None, {}  # the last case's, since clients read it often


class MapField(msgspec.Struct):
    field: int
    pose: Pose  # from its pixels to the map
    corners: Corners


class MapRecord(msgspec.Struct):
    id: int  # of its first field
    title: str  # "Slide 1", or "Slide 1, part 2"
    summary: str  # "12 fields, 1.4 by 0.9 mm"
    unit: str  # "µm", or "px" where the scale is unknown
    bounds: tuple[float, float, float, float]  # left, top, right, bottom
    fields: list[MapField]


class LayerRecord(msgspec.Struct):
    """A value for each field, to tint a map by."""

    title: str
    least: str  # the ends of `ramp`, with their unit
    most: str
    ramp: tuple[str, ...]
    colours: dict[int, str]  # by field id; a field that has no value is not tinted
    texts: dict[int, str]


def maps_of(fields: Sequence[StoredField]) -> list[MapRecord]:
    """The largest first."""
    global _solved
    key, places = _solved
    if key != (now := [(each.id, each.picture, each.mpp, len(each.overlaps)) for each in fields]):
        _solved = now, (places := solve_places(fields))
    islands: dict[int, list[StoredField]] = {}
    for field in fields:
        islands.setdefault(places[field.id].island, []).append(field)
    parts, maps = Counter(members[0].slide for members in islands.values()), []
    seen: Counter[int] = Counter()
    for members in sorted(islands.values(), key=len, reverse=True):
        first = members[0]
        seen[first.slide] += 1
        placed = [
            MapField(each.id, pose := places[each.id].pose, pose.corners(each.width, each.height))
            for each in members
        ]
        xs, ys = zip(*(corner for each in placed for corner in each.corners), strict=True)
        title = f"Slide {first.slide}" + f", part {seen[first.slide]}" * (parts[first.slide] > 1)
        extent = f", {number((max(xs) - min(xs)) / 1000)} by {number((max(ys) - min(ys)) / 1000)} mm"
        summary = counted(len(members), "field") + extent * bool(first.mpp)
        bounds = min(xs), min(ys), max(xs), max(ys)
        maps.append(MapRecord(first.id, title, summary, "µm" if first.mpp else "px", bounds, placed))
    return maps


def positions_um(maps: list[MapRecord]) -> dict[int, tuple[float, float]]:
    """The centre of each field of the largest map. Those of another map cannot be compared with them."""
    return {
        each.field: (
            round((each.corners[0][0] + each.corners[2][0]) / 2, 2),
            round((each.corners[0][1] + each.corners[2][1]) / 2, 2),
        )
        for each in (maps[0].fields if maps and maps[0].unit == "µm" else [])
    }


def view_on_map(maps: list[MapRecord], view: ViewPlace | None) -> tuple[int, Corners] | None:
    """The id of the map that the live view is on, and its corners there."""
    for each in maps if view else []:
        for placed in each.fields:
            if view and placed.field == view.field:
                return each.id, placed.pose.after(view.pose).corners(view.width, view.height)
    return None


def layer_record(layer: Layer) -> LayerRecord:
    least, most = layer.span or (min(layer.values.values(), default=0), max(layer.values.values(), default=0))

    def text(value: float) -> str:
        return f"{number(value)} {layer.unit}".strip()

    def colour(value: float) -> str:
        return _RAMP[round(min(max((value - least) / (most - least or 1), 0), 1) * (len(_RAMP) - 1))]

    colours, texts = ({field: say(value) for field, value in layer.values.items()} for say in (colour, text))
    return LayerRecord(layer.title, text(least), text(most), _RAMP, colours, texts)
