"""One picture through a workflow, as a job that any worker can do."""

import time
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from station.errors import StationError
from station.imaging.decode import decode_picture
from station.imaging.encode import encode_png
from station.imaging.flat_field import corrected
from station.imaging.frame import Frame
from station.imaging.overlap import Signature, signature_of
from station.imaging.quality import Quality, judge
from station.imaging.region import Region
from station.settings import Settings
from station.slides.whole_slide import WholeSlide, stained
from station.support.batch import Workers
from station.support.packing import pack, unpack
from station.workflows.assessment import Assessment
from station.workflows.protocol import TYPE, Field, Measurements, Specimen, Workflow
from station.workflows.registry import build_workflow, declaration_of
from station.workflows.selection import Selection

Tag = TypeVar("Tag")
LEAST_STAINED = 0.002  # of a tile that is worth outlining


class Recipe(msgspec.Struct, frozen=True):
    """All that a worker needs to build the same workflow."""

    workflow: str
    method: str
    version: str
    settings: Settings

    @classmethod
    def of(cls, workflow: Workflow, settings: Settings) -> "Recipe":
        # Only its own section leaves for a cluster: a stream's address, for one, may hold a password.
        sendable = msgspec.structs.replace(Settings(), **{workflow.name: settings.of(workflow.name)})
        return cls(workflow.name, workflow.method, workflow.version, sendable)


class Tile(msgspec.Struct, frozen=True):
    """A part of a whole-slide file, which the worker reads for itself."""

    path: str
    level: int
    core: Region  # in that level's pixels
    margin: int


class Job(msgspec.Struct, kw_only=True):
    recipe: Recipe
    name: str
    data: bytes = b""
    tile: Tile | None = None
    mpp: float | None = None
    selection: Selection = Selection()
    flat_field: bytes | None = None
    summarise: bool = False
    keep_labels: bool = False
    list_objects: bool = False


class ListedObject(msgspec.Struct):
    id: int
    x: float  # of its centroid, in pixels
    y: float
    type: str | None = None  # None where it is not measured, as at the border
    scores: dict[str, float] = {}  # by `Mark.name`


class Measured(msgspec.Struct):
    measurements: Measurements
    quality: Quality
    notes: tuple[str, ...]
    outlined: int  # more than are measured, where the border cuts some
    measured: int
    ms: dict[str, float]
    summary: Assessment | None  # with `summarise`: what can be said without a library
    labels_png: bytes | None  # with `keep_labels`
    objects: list[ListedObject]  # with `list_objects`
    signature: Signature | None  # of a table's picture, which may overlap others of its case


def measure_all(
    jobs: Iterable[tuple[Tag, Job | str | None]], total: int, workers: Workers
) -> Iterator[tuple[Tag, Measured | str | None]]:
    """A string is why a picture failed, and None one with nothing to do; both pass through in order."""
    packed = (((tag, None), pack(job)) if isinstance(job, Job) else ((tag, job), None) for tag, job in jobs)
    for (tag, passing), result in workers.map(run_job, packed, total):
        yield tag, unpack(result, Measured | str | None) if result else passing  # type: ignore[arg-type]


def run_job(packed: bytes) -> bytes:
    job = unpack(packed, Job)
    try:
        return pack(_measure_tile(job, job.tile) if job.tile else _measure(job, _decoded(job)))
    except StationError as error:
        return pack(str(error))
    except Exception as error:  # one picture never stops a batch
        return pack(f"{job.name} could not be measured: {type(error).__name__}: {error}")


@cache
def _workflow(packed_recipe: bytes) -> Workflow:
    recipe = unpack(packed_recipe, Recipe)
    workflow = build_workflow(recipe.workflow, recipe.settings, recipe.method)
    if workflow.version != recipe.version:
        raise StationError(f"a worker measures by version {workflow.version}, not {recipe.version}")
    return workflow


def _decoded(job: Job) -> Frame:
    return corrected(decode_picture(job.data, job.name, job.mpp), job.flat_field)


_open_slide = lru_cache(maxsize=1)(WholeSlide)


def _measure_tile(job: Job, tile: Tile) -> Measured | None:
    """Only the objects whose centres lie in its core, at their places on the slide. None for glass."""
    slide, core, margin = _open_slide(Path(tile.path), job.mpp), tile.core, tile.margin
    level = slide.levels[tile.level]
    whole = core.widened(margin).clipped(level.width, level.height)
    rgb = slide.read(level, whole)
    if stained(np.ascontiguousarray(rgb[::8, ::8])).mean() < LEAST_STAINED:
        return None
    result = _measure(msgspec.structs.replace(job, selection=Selection()), Frame(rgb, level.mpp))
    centres = result.measurements.centres + np.array([whole.x - core.x, whole.y - core.y])
    own = ((centres >= 0) & (centres < (core.width, core.height))).all(axis=1)
    result.measurements, result.summary = result.measurements.only(own), None
    ids = set(result.measurements.ids.tolist())
    result.objects = [each for each in result.objects if each.id in ids]
    for each in result.objects:
        each.x, each.y = (
            round((at + start) * level.shrink, 1) for at, start in ((each.x, whole.x), (each.y, whole.y))
        )
    return result


def _measure(job: Job, frame: Frame) -> Measured:
    workflow = _workflow(pack(job.recipe))
    started = time.perf_counter()
    objects = workflow.segment(frame, job.selection.region, job.selection.added)
    segmented = time.perf_counter()
    measurements = workflow.measure(frame, objects)
    ms = {"segment": (segmented - started) * 1000, "measure": (time.perf_counter() - segmented) * 1000}
    measurements = job.selection.of(measurements)
    summary = workflow.assess(Specimen([Field(0, measurements)]), None) if job.summarise else None
    labels = objects.labels if objects.parts is None else objects.parts
    return Measured(
        measurements,
        judge(frame),
        frame.notes,
        int(objects.labels.max(initial=0)),
        len(measurements.ids),
        {step: round(taken, 2) for step, taken in ms.items()},
        summary,
        encode_png(labels) if job.keep_labels else None,
        _listed(objects.labels, measurements, summary, workflow.name) if job.list_objects else [],
        signature_of(frame) if job.selection.subject and measurements.subject is None else None,
    )


def _listed(
    labels: np.ndarray, measurements: Measurements, summary: Assessment | None, workflow: str
) -> list[ListedObject]:
    rows, columns = np.nonzero(labels)
    owners = labels[rows, columns]
    areas = np.bincount(owners)
    xs, ys = (
        (np.bincount(owners, axis) / np.maximum(areas, 1)).round(1).tolist() for axis in (columns, rows)
    )
    marks = [mark.name for mark in declaration_of(workflow).marks]
    listed = {
        id_: ListedObject(id_, xs[id_], ys[id_], None, dict.fromkeys(marks, 0.0))
        for id_ in np.flatnonzero(areas).tolist()
    }
    scores = {name: values.tolist() for name in marks if (values := measurements.column(name)) is not None}
    for row, (id_, name) in enumerate(
        zip(measurements.ids.tolist(), measurements.categories(TYPE), strict=True)
    ):
        listed[id_].type = name
        listed[id_].scores |= {mark: round(values[row], 6) for mark, values in scores.items()}
    for result in summary.objects if summary else []:
        listed[result.object].type = result.label
    return list(listed.values())


def fault_of(measured: Measured, workflow: str) -> str | None:
    """Why a table's picture cannot stand for its label."""
    empty = None if len(measured.measurements.ids) else f"no {declaration_of(workflow).noun[0]} was found"
    return measured.measurements.problem or measured.quality.problem or empty
