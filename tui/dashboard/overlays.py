"""A field with its outlines, and rows of small pictures, as pixels of any size."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import msgspec
import numpy as np
from PIL.ImageColor import getrgb

from station.imaging.outlines import SUBPIXEL_BITS, Outlines
from station.imaging.region import Region
from station.imaging.resize import rescale
from station.record.case_record import ObjectRecord
from tui.dashboard.theme import BACKGROUND

Point = tuple[float, float]
UNTYPED, UNCOUNTED, EXCLUDED, CHOSEN = (0, 225, 150), (150, 150, 150), (255, 40, 40), (255, 225, 0)
PICKED = (70, 130, 255)
STROKE, TINT = 2, 0.42
SMALLEST_RING_PX = 16


def middle(box: Region) -> Point:
    return box.x + box.width / 2, box.y + box.height / 2


class Scene(msgspec.Struct, frozen=True, eq=False):
    rgb: np.ndarray  # may have been shrunk; everything else is in pixels of the full picture
    width: int
    height: int
    outlines: Outlines | None = None
    objects: Mapping[int, ObjectRecord] | None = None  # None until measured; one cut by the edge is absent
    colours: Mapping[str, str] = {}  # of their types
    chosen: int | None = None
    region: Region | None = None
    field: int | None = None  # None for a live view
    added: Sequence[Region] = ()
    rectangle: str = "confines"  # what a drawn one does, as the workflow declares it

    def colour(self, object_id: int) -> tuple[int, ...]:
        if self.objects is None:
            return UNTYPED
        if (found := self.objects.get(object_id)) is None or found.status != "counted":
            return EXCLUDED if found and found.status == "excluded" else UNCOUNTED
        return getrgb(self.colours[found.type]) if found.type and found.type in self.colours else UNTYPED

    def box(self, object_id: int | None) -> Region | None:
        polygons = self.outlines.polygons() if self.outlines and object_id else ()
        pieces = [polygon for each, polygon in polygons if each == object_id]
        return Region(*cv2.boundingRect(np.concatenate(pieces))) if pieces else None

    def object_at(self, x: float, y: float, reach: float) -> int | None:
        """The object that the point is deepest in, or nearest to within `reach`."""
        polygons = self.outlines.polygons() if self.outlines else ()
        depths = [(cv2.pointPolygonTest(polygon, (x, y), True), each) for each, polygon in polygons]
        depth, object_id = max(depths, default=(-np.inf, None))
        return object_id if depth >= -reach else None


class Viewport(NamedTuple):
    """A point of the picture is at `point * scale + offset` on the canvas."""

    scale: float
    offset: np.ndarray

    @classmethod
    def of(
        cls, scene: Scene, width: int, height: int, zoom: float = 1, centre: Point | None = None
    ) -> "Viewport":
        """Centred on `centre`, or else on the chosen object, as far as the picture's edges allow."""
        canvas, whole = np.array([width, height]), np.array([scene.width, scene.height])
        scale, box = zoom * float((canvas / whole).min()), scene.box(scene.chosen)
        point = np.array(centre or (middle(box) if box else whole / 2))
        spare = canvas - whole * scale
        offset = np.where(spare >= 0, spare / 2, np.clip(canvas / 2 - point * scale, spare, 0))
        return cls(scale, np.rint(offset))

    def to_picture(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.offset[0]) / self.scale, (y - self.offset[1]) / self.scale

    def corners(self, box: Region, margin: int = 0) -> tuple[list[int], list[int]]:
        start = np.array([box.x, box.y]) * self.scale + self.offset
        end = start + np.array([box.width, box.height]) * self.scale - 1
        return (np.rint(start).astype(int) - margin).tolist(), (np.rint(end).astype(int) + margin).tolist()


def paint_scene(scene: Scene, view: Viewport, width: int, height: int, coarse: bool) -> np.ndarray:
    """`coarse` is for block characters, which cannot show a thin line: small objects are tinted instead."""
    canvas = _placed(scene, view, width, height)
    if scene.outlines and len(scene.outlines.ids):
        points = (scene.outlines.points + 0.5) * view.scale - 0.5 + view.offset
        fixed = np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)
        polygons = list(Outlines(scene.outlines.ids, scene.outlines.starts, fixed).polygons())
        starts = scene.outlines.starts[:-1]
        size = np.median(np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts))
        by_colour = defaultdict(list)
        for each, polygon in polygons:
            by_colour[scene.colour(each)].append(polygon)
        for colour, group in by_colour.items():
            if coarse and size < SMALLEST_RING_PX:
                filled = cv2.fillPoly(canvas.copy(), group, colour, cv2.LINE_8, SUBPIXEL_BITS)
                canvas = cv2.addWeighted(filled, TINT, canvas, 1 - TINT, 0)
            else:
                cv2.polylines(canvas, group, True, colour, 1 + coarse, cv2.LINE_8, SUBPIXEL_BITS)
        excluded = (each.id for each in (scene.objects or {}).values() if each.status == "excluded")
        for box in filter(None, map(scene.box, excluded)):  # colour is not the only sign
            cv2.line(canvas, *view.corners(box, STROKE), EXCLUDED, STROKE)
    if scene.region:
        cv2.rectangle(canvas, *view.corners(scene.region), (255, 255, 255), STROKE)
    for box in scene.added:
        cv2.rectangle(canvas, *view.corners(box), BACKGROUND, 1)
    if chosen := scene.box(scene.chosen):
        cv2.rectangle(canvas, *view.corners(chosen, 2 * STROKE), CHOSEN, STROKE)
    return canvas


def _placed(scene: Scene, view: Viewport, width: int, height: int) -> np.ndarray:
    """The picture on the canvas, dimmed outside its region."""
    rgb, zoom = scene.rgb, view.scale * scene.width / scene.rgb.shape[1]
    if zoom < 0.7:
        rgb = rescale(rgb, zoom)
    zooms = view.scale * np.array([scene.width / rgb.shape[1], scene.height / rgb.shape[0]])
    matrix = np.column_stack([np.diag(zooms), view.offset + (zooms - 1) / 2])
    canvas = cv2.warpAffine(rgb, matrix, (width, height), borderValue=BACKGROUND)
    if scene.region:
        outside = np.ones((height, width), np.uint8)
        cv2.rectangle(outside, *view.corners(scene.region), 0, cv2.FILLED)
        canvas = np.where(outside[..., None], canvas // 2 + np.array(BACKGROUND, np.uint8) // 2, canvas)
    return canvas


def paint_tiles(
    pictures: Sequence[np.ndarray | None],
    frames: Sequence[tuple[int, int, int] | None],
    pitch: int,
    gap: int,
    width: int,
    height: int,
) -> np.ndarray:
    """Side by side, `pitch` pixels apart. Each shows as much of its middle as fills its place."""
    canvas = np.full((height, width, 3), BACKGROUND, np.uint8)
    for left, rgb, frame in zip(range(0, width - pitch + gap + 1, pitch), pictures, frames, strict=False):
        if rgb is not None:
            size = np.array([height, pitch - gap])
            kept = np.maximum(size * (rgb.shape[:2] / size).min(), 1).astype(int)
            top, start = (rgb.shape[:2] - kept) // 2
            middle = rgb[top : top + kept[0], start : start + kept[1]]
            canvas[:, left : left + size[1]] = cv2.resize(
                middle, (pitch - gap, height), interpolation=cv2.INTER_AREA
            )
        if frame:
            cv2.rectangle(canvas, (left + 1, 1), (left + pitch - gap - 2, height - 2), frame, STROKE)
    return canvas
