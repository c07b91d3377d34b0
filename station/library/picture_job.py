"""One picture through a workflow, as a job that any worker can do."""

import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

import msgspec
import numpy as np

from station.errors import StationError
from station.imaging.decode import decode_picture
from station.imaging.encode import encode_png
from station.imaging.flat_field import corrected
from station.imaging.quality import Quality, judge
from station.settings import Settings
from station.support.batch import Workers
from station.support.packing import pack, unpack
from station.workflows.assessment import Assessment
from station.workflows.protocol import TYPE, Field, Measurements, Specimen, Workflow
from station.workflows.registry import build_workflow, declaration_of
from station.workflows.selection import Selection

Tag = TypeVar("Tag")


class Recipe(msgspec.Struct, frozen=True):
    """All that a worker needs to build the same workflow."""

    workflow: str
    method: str
    version: str
    settings: Settings

    @classmethod
    def of(cls, workflow: Workflow, settings: Settings) -> "Recipe":
        sendable = msgspec.structs.replace(settings, source="none")  # a stream's address may hold a password
        return cls(workflow.name, workflow.method, workflow.version, sendable)


class Job(msgspec.Struct, kw_only=True):
    recipe: Recipe
    name: str
    data: bytes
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
    ms: dict[str, float]
    summary: Assessment | None  # with `summarise`: what can be said without a library
    labels_png: bytes | None  # with `keep_labels`
    objects: list[ListedObject]  # with `list_objects`


def measure_all(
    jobs: Iterable[tuple[Tag, Job | str | None]], total: int, workers: Workers
) -> Iterator[tuple[Tag, Measured | str | None]]:
    """A string is why a picture failed, and None one with nothing to do; both pass through in order."""
    packed = (((tag, None), pack(job)) if isinstance(job, Job) else ((tag, job), None) for tag, job in jobs)
    for (tag, passing), result in workers.map(run_job, packed, total):
        yield tag, unpack(result, Measured | str) if result else passing  # type: ignore[arg-type]


def run_job(packed: bytes) -> bytes:
    job = unpack(packed, Job)
    try:
        return pack(_measure(job))
    except StationError as error:
        return pack(str(error))
    except Exception as error:  # one picture never stops a batch
        return pack(f"{job.name} could not be measured: {type(error).__name__}: {error}")


@cache
def _workflow(recipe: Recipe) -> Workflow:
    workflow = build_workflow(recipe.workflow, recipe.settings, recipe.method)
    if workflow.version != recipe.version:
        raise StationError(f"a worker measures by version {workflow.version}, not {recipe.version}")
    return workflow


def _measure(job: Job) -> Measured:
    workflow = _workflow(job.recipe)
    frame = corrected(decode_picture(job.data, job.name, job.mpp), job.flat_field)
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
        {step: round(taken, 2) for step, taken in ms.items()},
        summary,
        encode_png(labels) if job.keep_labels else None,
        _listed(objects.labels, measurements, summary, workflow.name) if job.list_objects else [],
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
