"""A whole-slide file through a workflow, a tile at a time. A run that is cut off resumes."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import msgspec

from station.errors import StationError
from station.imaging.quality import Quality
from station.imaging.region import Region
from station.library.picture_job import Job, ListedObject, Measured, Tile, measure_all
from station.slides.whole_slide import Level, WholeSlide
from station.support.batch import Progress, Workers
from station.support.packing import pack, unpack
from station.support.text import counted
from station.workflows.protocol import Field, Measurements, Specimen, Workflow
from station.workflows.registry import declaration_of

TILE_SIDE = 1024  # with its margins
MARGIN_UM, MARGIN_PX = 16.0, 64  # an object belongs to the tile that holds its centre
SAMPLE = 100_000  # objects, in whole tiles, behind the summary
FIELDS_IN_A_TILE = 2  # in work, for choosing whether workers are worth starting
MOST_LISTED = 1_000_000


class _Done(msgspec.Struct, array_like=True):
    """What is kept of one tile."""

    count: int = 0
    problem: str | None = None
    quality: Quality | None = None  # None for glass
    ms: dict[str, float] = {}
    sample: Measurements | None = None
    objects: list[ListedObject] = []


def analyse_slide(
    path: Path, job: Job, workflow: Workflow, workers: Workers, unfinished: Path, progress: Progress
) -> Measured:
    """`job` is as for a picture, less its data. Finished tiles are noted in the folder `unfinished`."""
    if job.keep_labels:
        raise StationError(
            f"{job.name} is a whole slide, which is too large for a label image: use --objects"
        )
    slide = WholeSlide(path, job.mpp)
    level = slide.level_for(declaration_of(workflow.name).slide_mpp)
    tiles = _plan(path, slide, level, job.selection.region)
    status = path.stat()
    key = pack(
        [
            str(path.resolve()),
            status.st_size,
            status.st_mtime_ns,
            job.recipe,
            job.mpp,
            job.selection,
            job.list_objects,
        ]
    )
    unfinished.mkdir(0o700, parents=True, exist_ok=True)
    notes_path = unfinished / hashlib.sha256(key).hexdigest()[:32]
    with notes_path.open("a+b") as notes:
        done = list(_read_notes(notes))
        sampled, listed = (
            sum(each.count for each in done if each.sample),
            sum(len(each.objects) for each in done),
        )
        jobs = (
            (None, msgspec.structs.replace(job, tile=each, summarise=job.list_objects))
            for each in tiles[len(done) :]
        )
        for _, result in measure_all(jobs, (len(tiles) - len(done)) * FIELDS_IN_A_TILE, workers):
            if isinstance(result, str):
                raise StationError(result)
            done.append(kept := _kept(result, sampled < SAMPLE))
            sampled, listed = sampled + kept.count, listed + len(kept.objects)
            if listed > MOST_LISTED:
                raise StationError(
                    f"{job.name} has over {MOST_LISTED:,} objects to list: choose a part with --roi"
                )
            body = pack(kept)
            notes.write(len(body).to_bytes(4, "little") + body)
            notes.flush()
            progress("tiles", len(done), len(tiles))
    notes_path.unlink()
    return _summed_up(done, tiles, slide, level, workflow)


def _plan(path: Path, slide: WholeSlide, level: Level, within: Region | None) -> list[Tile]:
    """In a fixed random order, so that the first tiles are a fair sample."""
    margin = min(round(MARGIN_UM / level.mpp), TILE_SIDE // 8) if level.mpp else MARGIN_PX
    if within:
        within = Region(*(round(side / level.shrink) for side in msgspec.structs.astuple(within)))
    cores = slide.tiles(level, TILE_SIDE - 2 * margin, within)
    random.Random(0).shuffle(cores)
    return [Tile(str(path.resolve()), level.number, core, margin) for core in cores]


def _read_notes(notes: IO[bytes]) -> Iterator[_Done]:
    """A last one that was cut off is dropped."""
    notes.seek(whole := 0)
    while body := notes.read(int.from_bytes(notes.read(4), "little")):
        try:
            yield unpack(body, _Done)
        except msgspec.DecodeError:
            break
        whole = notes.tell()
    notes.truncate(whole)


def _kept(result: Measured | None, sample: bool) -> _Done:
    if result is None or not result.quality.tissue:
        return _Done()
    found = result.measurements
    if problem := found.problem or result.quality.problem:
        return _Done(0, problem, result.quality, result.ms)
    return _Done(len(found.ids), None, result.quality, result.ms, found if sample else None, result.objects)


def _summed_up(
    done: list[_Done], tiles: list[Tile], slide: WholeSlide, level: Level, workflow: Workflow
) -> Measured:
    samples = [each.sample for each in done if each.sample and each.count]
    problems = Counter(each.problem for each in done if each.problem)
    if not samples:
        cause = problems.most_common(1)[0][0] if problems else "it shows nothing to measure"
        raise StationError(f"no tile of the slide could be measured: {cause}")
    summary = workflow.assess(Specimen([Field(*each) for each in enumerate(samples)]), None)
    good = [(each, tile) for each, tile in zip(done, tiles, strict=True) if each.count]
    notes = [f"{counted(len(good), 'tile')} measured"]
    if level.mpp:
        area_mm2 = sum(tile.core.width * tile.core.height for _, tile in good) * (level.mpp / 1000) ** 2
        notes[0] += f", {area_mm2:.3g} mm² at {level.mpp:.3g} µm per pixel"
    notes += [f"{counted(count, 'tile')} left out: {problem}" for problem, count in problems.most_common(3)]
    if len(samples) < len(good):
        notes.append(
            f"the count is of every tile, and the measurements are of {len(samples)} drawn at random"
        )
    objects = [each for kept in done for each in kept.objects]
    for number, each in enumerate(objects, 1):
        each.id = number
    qualities = sorted((each.quality for each, _ in good if each.quality), key=lambda quality: quality.focus)
    return Measured(
        msgspec.structs.replace(samples[0].only(slice(0)), mpp=slide.mpp, notes=()),  # type: ignore[arg-type]
        msgspec.structs.replace(qualities[len(qualities) // 2], warnings=()),
        tuple(notes),
        outlined=(count := sum(each.count for each in done)),
        measured=count,
        ms={step: round(sum(each.ms.get(step, 0) for each in done), 2) for step in ("segment", "measure")},
        summary=summary,
        labels_png=None,
        objects=objects,
        signature=None,
    )
