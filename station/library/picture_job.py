"""One picture through a workflow, as a job that any worker can do."""

import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

import msgspec

from station.errors import StationError
from station.imaging.decode import decode_picture
from station.imaging.encode import encode_png
from station.imaging.flat_field import corrected
from station.imaging.quality import Quality, judge
from station.settings import Settings
from station.support.batch import Workers
from station.support.packing import pack, unpack
from station.workflows.protocol import Field, Measurements, Specimen, Workflow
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


class Measured(msgspec.Struct):
    measurements: Measurements
    quality: Quality
    notes: tuple[str, ...]
    outlined: int  # more than are measured, where the border cuts some
    ms: dict[str, float]
    features: dict[str, float]  # with `summarise`
    labels_png: bytes | None  # with `keep_labels`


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
    summary = workflow.assess(Specimen([Field(0, measurements)]), None).features if job.summarise else {}
    labels = objects.labels if objects.parts is None else objects.parts
    return Measured(
        measurements,
        judge(frame),
        frame.notes,
        int(objects.labels.max(initial=0)),
        {step: round(taken, 2) for step, taken in ms.items()},
        summary,
        encode_png(labels) if job.keep_labels else None,
    )


def fault_of(measured: Measured, workflow: str) -> str | None:
    """Why a table's picture cannot stand for its label."""
    empty = None if len(measured.measurements.ids) else f"no {declaration_of(workflow).noun[0]} was found"
    return measured.measurements.problem or measured.quality.problem or empty
