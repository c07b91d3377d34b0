"""Measuring pictures without the daemon."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from station.errors import StationError
from station.support.text import counted, printable
from tui.cli.case_text import say_features, say_quantities
from tui.cli.shared import (
    Jobs,
    Json,
    Method,
    Mpp,
    Roi,
    Scheduler,
    WorkflowName,
    json_line,
    progress_bars,
    read_settings,
    say,
    say_table,
)

if TYPE_CHECKING:
    from station.library.picture_job import Measured

OUT_HELP = "Append the JSON lines here, and skip the files that it holds already."


def analyze(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Pictures, whole slides, or folders.")
    ],
    workflow_name: WorkflowName = None,
    mpp: Mpp = None,
    method: Method = None,
    roi: Roi = None,
    labels_out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write label images here.")] = None,
    objects: Annotated[bool, typer.Option("--objects", help="List every object with its type.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=OUT_HELP)] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Outline and measure pictures, storing nothing. Needs no daemon."""
    from station.home import Home
    from station.imaging.decode import picture_files, read_file_bytes
    from station.imaging.region import Region
    from station.library.picture_job import Job, Measured, Recipe, measure_all
    from station.slides.whole_slide import is_whole_slide
    from station.support.batch import Progress, Workers
    from station.workflows.registry import build_workflow, declaration_of
    from station.workflows.selection import Selection

    settings = read_settings()
    workflow = build_workflow(workflow_name or settings.workflow, settings, method)
    job_for = partial(
        Job,
        recipe=Recipe.of(workflow, settings),
        mpp=mpp,
        selection=Selection(region=Region.parse(roi) if roi else None),
        summarise=True,
        keep_labels=bool(labels_out),
        list_objects=objects,
    )
    paths = [path for file in files for path in (picture_files(file) if file.is_dir() else [file])]
    if not paths:
        raise StationError("there is no picture in that folder")
    if labels_out:
        _check_label_names(paths, labels_out)
        labels_out.mkdir(parents=True, exist_ok=True)
    stamp = {"version": workflow.version, "stated_mpp": mpp, "roi": roi}
    done = _finished(out, stamp) if out else set()
    paths = [path for path in paths if printable(str(path)) not in done]

    slides = [path for path in paths if is_whole_slide(path)]
    workers = Workers(jobs, scheduler)

    def each_slide(show: Progress) -> Iterator[tuple[Path, Measured | str]]:
        from station.library.slide_analysis import analyse_slide

        for path in slides:
            job, unfinished = job_for(name=printable(str(path))), Home.find().data / "unfinished"
            try:
                yield path, analyse_slide(path, job, workflow, workers, unfinished, show)
            except StationError as error:
                yield path, printable(str(error))

    def work() -> Iterator[tuple[Path, Job | str]]:
        for path in (path for path in paths if path not in slides):
            try:
                data = read_file_bytes(path)
            except StationError as error:
                yield path, printable(str(error))
            else:
                yield path, job_for(name=printable(str(path)), data=data)

    failures = 0
    with progress_bars() as show, out.open("a") if out else nullcontext() as results:
        pictures = measure_all(work(), len(paths) - len(slides), workers)
        for number, (path, result) in enumerate(chain(pictures, each_slide(show)), 1):
            record: dict[str, Any] = {"path": printable(str(path)), **stamp}
            if isinstance(result, Measured):
                record |= _describe(result) | ({"objects": _objects(result)} if objects else {})
                if labels_out and result.labels_png:
                    (labels_out / f"{path.stem}.png").write_bytes(result.labels_png)
            else:
                record["error"], failures = result, failures + 1
                say(f"station: {result}", error=True)
            if results:
                print(json_line(record), file=results, flush=True)
            if as_json:
                say(json_line(record))
            elif "error" not in record:
                _say_record(record, declaration_of(workflow.name).noun, in_full=len(paths) == 1)
            show("analysing", number, len(paths))
    raise typer.Exit(bool(failures))


def _check_label_names(paths: list[Path], folder: Path) -> None:
    inputs = {path.resolve() for path in paths}
    stems = Counter(path.stem for path in {path.absolute() for path in paths})
    for stem, count in stems.items():
        if count > 1:
            raise StationError(f"{count} pictures are named {stem}, so their label images would be one file")
        if (folder / f"{stem}.png").resolve() in inputs:
            raise StationError(
                f"the label image would overwrite {stem}.png itself: choose another --labels-out"
            )


def _finished(out: Path, stamp: dict[str, Any]) -> set[str]:
    """The paths with a result. A last line that was cut off is dropped."""
    done, whole_bytes = set(), 0
    if not out.exists():
        return set()
    with out.open("r+b") as file:
        for line in file:
            if not line.endswith(b"\n") and b'{"path":'.startswith(line[:8]):
                break
            try:
                record = json.loads(line)
                path, made_with = record["path"], {name: record[name] for name in stamp}
            except (ValueError, KeyError, TypeError):
                raise StationError(f"{out} holds something other than results of analyze") from None
            if made_with != stamp:
                raise StationError(f"{out} was made with another method, version, scale or region")
            whole_bytes += len(line)
            if "error" not in record:
                done.add(path)
        file.truncate(whole_bytes)
    return done


def _describe(result: "Measured") -> dict[str, Any]:
    found, summary = result.measurements, result.summary
    assert summary is not None
    return {
        "mpp": found.mpp,
        "count": result.outlined,
        "measured": result.measured,
        "features": summary.features,
        "quantities": summary.quantities,
        "flags": summary.flags,
        "quality": result.quality,
        "problem": found.problem or result.quality.problem,
        "notes": [*result.notes, *found.notes, *result.quality.warnings],
        "ms": result.ms,
    }


def _objects(result: "Measured") -> list[dict[str, Any]]:
    """Each has the same keys, whichever workflow found it."""
    from station.workflows.registry import DECLARATIONS

    unscored = dict.fromkeys(mark.name for each in DECLARATIONS.values() for mark in each.marks)
    return [
        {"id": each.id, "x": each.x, "y": each.y, "type": each.type, **unscored, **each.scores}
        for each in result.objects
    ]


def _say_record(record: dict[str, Any], noun: tuple[str, str], in_full: bool) -> None:
    scale = f"{record['mpp']:.4g} µm/px" if record["mpp"] else "scale unknown, sizes in pixels"
    said = [record["problem"], *(flag.text for flag in record["flags"]), *record["notes"]]
    remarks = "".join(f"; {remark}" for remark in said if remark)
    counts = f"{counted(record['count'], *noun)}, {record['measured']:,} measured"
    say(f"{record['path']}: {counts}; {scale}{remarks}")
    if in_full and record["quantities"]:
        from station.record.wording import quantity_line

        say_quantities([quantity_line(*each) for each in record["quantities"].items()])
    elif in_full:
        say_features(record["features"])
    if listed := record.get("objects"):
        say_table([listed[0].keys(), *(each.values() for each in listed)], "  ")
