"""A case as one self-contained, printable page."""

import base64
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import IO

import numpy as np

from station.casework.frames import load_frame
from station.casework.view import crop_object, neighbour_picture
from station.errors import StationError
from station.imaging.encode import encode_jpeg
from station.imaging.resize import shrink
from station.reports import plots
from station.reports.dossier import Dossier
from station.reports.pages import TEMPLATES
from station.store.fields import StoredField
from station.workflows.assessment import FieldResult, Neighbour

PICTURE_SIDES = ((4, 1600), (24, 900))  # up to so many fields, each has at most this side
SMALLEST_SIDE = 420
THUMBNAIL_SIDE = 256
HISTOGRAMS = 6


@dataclass
class Plate:
    """A field as the page shows it. Lengths are in pixels of the embedded picture."""

    stored: StoredField
    result: FieldResult | None
    scale: float
    picture: str | None = None
    fault: str | None = None  # why there is no picture
    paths: dict[str, str] = field(default_factory=dict)  # by status
    labels: list[tuple[float, float, str]] = field(default_factory=list)  # under objects that have a class

    @property
    def scale_bar(self) -> tuple[float, str]:
        mpp = self.stored.mpp
        length = plots.round_below(self.stored.width * (mpp or 1) / 5)
        return length / (mpp or 1) * self.scale, f"{length:g} {'µm' if mpp else 'px'}"


def thumbnail(rgb: np.ndarray) -> bytes:
    """A JPEG of the middle square, which stays close enough to show nuclei however large the picture is."""
    side = min(*rgb.shape[:2], 3 * THUMBNAIL_SIDE)
    top, left = ((extent - side) // 2 for extent in rgb.shape[:2])
    return encode_jpeg(shrink(rgb[top : top + side, left : left + side], THUMBNAIL_SIDE), 90)


def write_page(dossier: Dossier, file: IO[bytes]) -> None:
    assessment = dossier.assessment
    side = next((side for most, side in PICTURE_SIDES if len(dossier.fields) <= most), SMALLEST_SIDE)
    results = {each.field: each for each in assessment.fields}
    page = TEMPLATES.get_template("case.html").generate(
        dossier=dossier,
        view=dossier.view,
        case=dossier.view.case,
        assessment=assessment,
        classes=list(assessment.scores),
        plates=(_plate(dossier, each, results.get(each.id), side) for each in dossier.fields),
        neighbours=[(each, _neighbour(dossier, each)) for each in assessment.neighbours],
        query=_query(dossier),
        histograms=_histograms(dossier),
        release=version("microscope-station"),
    )
    file.writelines(part.encode() for part in page)


def _embedded(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def _plate(dossier: Dossier, stored: StoredField, result: FieldResult | None, side: int) -> Plate:
    plate = Plate(stored, result, min(side / max(stored.width, stored.height), 1))
    try:
        plate.picture = _embedded(
            encode_jpeg(shrink(load_frame(dossier.store.pictures, stored).rgb, side), 82)
        )
    except StationError:
        plate.fault = "The stored picture is missing or damaged."
    if measured := dossier.measured(stored):
        drawing, groups = dossier.drawing(measured), defaultdict(set)
        for number, status in zip(measured.measurements.ids.tolist(), measured.statuses, strict=True):
            groups[status].add(number)
        layers = [drawing.outlines, *filter(None, [drawing.nuclei])]
        for status, ids in groups.items():
            plate.paths[status] = "".join(plots.outline_path(each, ids, plate.scale) for each in layers)
        for (x, y, width, height), label in zip(
            measured.measurements.boxes.tolist(), measured.labels, strict=True
        ):
            if label:
                plate.labels.append(((x + width / 2) * plate.scale, (y + height) * plate.scale, label))
    return plate


def _neighbour(dossier: Dossier, neighbour: Neighbour) -> str | None:
    assert dossier.view.verdict is not None
    try:
        rgb = neighbour_picture(dossier.store, dossier.view.verdict, neighbour)
    except StationError:
        return None
    return None if rgb is None else _embedded(thumbnail(rgb))


def _query(dossier: Dossier) -> str | None:
    """The object that the neighbours answer, where they answer one."""
    queried = dossier.assessment.queried
    stored = next((each for each in dossier.fields if queried and each.id == queried.field), None)
    if not (queried and stored and (measured := dossier.measured(stored))):
        return None
    with suppress(StationError):  # its field's plate says what is wrong
        for box in measured.measurements.boxes[measured.measurements.ids == queried.object]:
            return _embedded(thumbnail(crop_object(load_frame(dossier.store.pictures, stored).rgb, box)))
    return None


def _histograms(dossier: Dossier) -> list[plots.Histogram]:
    """Of the whole case's counted objects. Sizes come first; a key holds its unit, so units never mix."""
    ranges, columns = dossier.assessment.ranges, defaultdict(list)
    for each in filter(None, map(dossier.measured, dossier.view.fields)):
        counted = np.array([status == "counted" for status in each.statuses], bool)
        if counted.any():
            keys = sorted(each.keys, key=lambda key: not key.removesuffix("2").endswith(("_um", "_px")))
            for key in keys[:HISTOGRAMS]:
                columns[key].append(each.values[counted, each.keys.index(key)])
    return [
        plots.histogram(key, np.concatenate(parts), ranges.get(key, {})) for key, parts in columns.items()
    ]
