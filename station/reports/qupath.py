"""GeoJSON as QuPath reads it: pixel units, with the origin at the picture's top left corner."""

import io
import math
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, Any

import cv2
import msgspec
import numpy as np
import tifffile

from station import NOTICE
from station.casework.frames import load_frame
from station.imaging.frame import Frame
from station.imaging.outlines import Outlines
from station.record.objects import FieldObjects
from station.reports.context import ExportContext, keys_of
from station.reports.plates import outline_colour

Ring = list[list[int]]


def write_collection(context: ExportContext, file: IO[bytes]) -> None:
    """Each field lies on a time point of its own, so that outlines never pile up on one picture."""
    planes = {field.id: plane for plane, field in enumerate(context.fields)}
    by_field = (_features(context, each, planes[each.field.id]) for each in context.measured())
    _write(context, (feature for features in by_field for feature in features), file)
    if len(planes) > 1:
        context.remarks.append(
            "Each field is on its own time point. For one picture give --field; "
            "for every picture with its outlines, end --out in .zip."
        )


def write_archive(context: ExportContext, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for each in context.measured():
            stem = f"field-{each.field.number}"
            picture = _tiff(load_frame(context.store.pictures, each.field))
            archive.writestr(f"{stem}.tif", picture, zipfile.ZIP_STORED)
            with archive.open(f"{stem}.geojson", "w") as member:
                _write(context, _features(context, each, 0), member)


def _write(context: ExportContext, features: Iterable[dict[str, Any]], file: IO[bytes]) -> None:
    case = context.record.case
    head = {"type": "FeatureCollection", "case": case.name, "simulated": case.simulated, "notice": NOTICE}
    file.write(msgspec.json.encode(head)[:-1] + b',"features":[')
    for index, feature in enumerate(features):
        file.write((b",\n" if index else b"\n") + msgspec.json.encode(feature))
    file.write(b"\n]}\n")


def _features(context: ExportContext, measured: FieldObjects, plane: int) -> Iterator[dict[str, Any]]:
    drawing, keys = context.drawing(measured), keys_of(measured)
    outlines, nuclei = _pieces(drawing.outlines), _pieces(drawing.nuclei) if drawing.nuclei else {}
    for one, row in zip(measured.objects, measured.values.astype(float).round(6), strict=True):
        values = zip(keys, row.tolist(), strict=True)
        facts = {"field": str(measured.field.number), "object": str(one.id), "status": one.status}
        facts |= {"class_decided_by": one.decided_by} if one.type else {}
        facts |= {f"accepted:{mark}": str(yes).lower() for mark, yes in one.marks.items()}
        properties: dict[str, Any] = {
            "objectType": "cell" if drawing.nuclei else "detection",
            "measurements": {key: value for key, value in values if math.isfinite(value)},
            "metadata": facts,
        }
        # QuPath ignores a class whose name ends in an asterisk, and refuses the file if one has no colour.
        if name := one.type if one.status == "counted" else f"{one.status}*":
            properties["classification"] = {"name": name, "color": outline_colour(context.record, one)}
        feature = {
            "type": "Feature",
            "geometry": _geometry(outlines[one.id], plane),
            "properties": properties,
        }
        if one.id in nuclei:
            feature["nucleusGeometry"] = _geometry(nuclei[one.id], plane)
        yield feature


def _pieces(outlines: Outlines) -> dict[int, list[np.ndarray]]:
    pieces = defaultdict(list)
    for number, polygon in outlines.polygons():
        pieces[number].append(polygon)
    return pieces


def _geometry(pieces: list[np.ndarray], plane: int) -> dict[str, Any]:
    polygons = [[ring] for piece in pieces for ring in pixel_edges(piece)]
    single = len(polygons) == 1
    geometry = {
        "type": "Polygon" if single else "MultiPolygon",
        "coordinates": polygons[0] if single else polygons,
    }
    return geometry | ({"plane": {"c": -1, "z": 0, "t": plane}} if plane else {})


def pixel_edges(polygon: np.ndarray) -> Iterator[Ring]:
    """Closed rings round the pixels of an outline, enclosing exactly their area.

    An outline through pixel centres touches itself at a thin neck, which is not a valid polygon.
    So pixels that meet only at a corner get separate rings.
    """
    left, top, width, height = cv2.boundingRect(polygon)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [polygon], (1,), offset=(-left, -top))
    count, parts = cv2.connectedComponents(mask, connectivity=4)
    for part in range(1, count):
        doubled = (parts == part).view(np.uint8).repeat(2, 0).repeat(2, 1)
        contour = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
        corners = ((contour[::-1, 0] + 1) // 2 + (left, top)).tolist()
        ring = [corner for index, corner in enumerate(corners) if corner != corners[index - 1]]
        yield [*ring, ring[0]]


def _tiff(frame: Frame) -> bytes:
    """The pixels that were measured, with their scale and none of the original file's tags."""
    stream, per_cm = io.BytesIO(), 1e4 / frame.mpp if frame.mpp else None
    tifffile.imwrite(
        stream,
        frame.rgb,
        photometric="rgb",
        compression="zlib",
        compressionargs={"level": 1},
        resolution=(per_cm, per_cm) if per_cm else None,
        resolutionunit="CENTIMETER" if per_cm else None,
        metadata=None,
    )
    return stream.getvalue()
