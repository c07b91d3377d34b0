"""Listing and correcting the library, and choosing among its models."""

import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from station.errors import StationError
from station.support.text import counted, local_time
from tui.cli.shared import (
    CaseId,
    Jobs,
    Json,
    Method,
    NewClass,
    Scheduler,
    WorkflowName,
    Yes,
    ask_first,
    open_store,
    progress_bars,
    say,
    say_json,
    say_table,
)

if TYPE_CHECKING:
    from station.store.store import Store
    from station.workflows.protocol import Workflow

app = typer.Typer()
ReferenceId = Annotated[
    int, typer.Argument(metavar="REFERENCE", help="Its number in `station library list`.")
]


@app.command("list")
def list_references(workflow_name: WorkflowName = None, as_json: Json = False) -> None:
    """List the reference cases."""
    from station.workflows.learning.validation_result import NO_PATIENT

    store, workflow = open_library(workflow_name)
    keys = "reference", "case", "label", "patient", "pictures"
    rows = [
        (
            each.id,
            each.name,
            each.label,
            None if each.patient.startswith(NO_PATIENT) else each.patient,
            each.pictures,
        )
        for each in store.references.cases(workflow.name)
    ]
    if as_json:
        say_json(
            {
                "scheme": store.references.scheme(workflow.name),
                "references": [dict(zip(keys, row, strict=True)) for row in rows],
            }
        )
    else:
        say_table([keys, *rows])


@app.command()
def relabel(
    reference: ReferenceId, label: str, workflow_name: WorkflowName = None, new_class: NewClass = False
) -> None:
    """Give a reference another class."""
    from station.library.corrections import relabel_reference

    store, workflow = open_library(workflow_name)
    with store.db.transaction():
        summary = audit(
            store, "relabel", relabel_reference(store, workflow.name, reference, label, new_class)
        )
    say(summary)


@app.command()
def remove(reference: ReferenceId, workflow_name: WorkflowName = None) -> None:
    """Take a reference, and its pictures, out of the library."""
    from station.library.corrections import remove_reference

    store, workflow = open_library(workflow_name)
    with store.db.transaction():
        summary = audit(store, "remove", remove_reference(store, workflow.name, reference))
    store.pictures.discard_released()
    say(summary)


@app.command()
def promote(
    case: CaseId,
    label: Annotated[str | None, typer.Argument(help="Its class; by default, its diagnosis.")] = None,
    new_class: NewClass = False,
    yes: Yes = False,
) -> None:
    """Add a signed case to the library."""
    from station.bus.messages import Request
    from station.casework import promotion

    store = open_store()
    ask_first("promote", yes)
    with store.db.transaction():
        reply = promotion.promote(store, Request("promote", case, label, new_class=new_class))
        audit(store, "promote", reply.text, reply.case)
    say(reply.text)


@app.command()
def export(
    path: Annotated[Path, typer.Argument(metavar="FILE.zip")], workflow_name: WorkflowName = None
) -> None:
    """Write the library, with its pictures and patient ids, as one file."""
    from station.library.archive import export_archive

    store, workflow = open_library(workflow_name)
    say(audit(store, "export", f"{counted(export_archive(store, workflow.name, path), 'case')} exported"))


@app.command()
def measure(
    workflow_name: WorkflowName = None, method: Method = None, jobs: Jobs = None, scheduler: Scheduler = None
) -> None:
    """Measure the pictures that this version or method has not."""
    from station.library.training import measure_library
    from station.support.batch import Workers

    store, workflow = open_library(workflow_name, method)
    with progress_bars() as show:
        measured = measure_library(store, workflow, Workers(jobs, scheduler), show)
    say(f"{counted(measured, 'picture')} measured")


@app.command()
def models(workflow_name: WorkflowName = None, as_json: Json = False) -> None:
    """List the trained models."""
    store, workflow = open_library(workflow_name)
    found = store.models.all(workflow.name)
    if as_json:
        say_json({"models": found})
        return
    rows = [
        (
            each.id,
            local_time(each.trained),
            each.method,
            each.cases,
            each.balanced_accuracy and f"{each.balanced_accuracy:.2f}",
            "in use" if each.active else each.held and f"held back: {each.held}",
        )
        for each in found
    ]
    say_table([("model", "trained", "method", "cases", "balanced accuracy", ""), *rows])


@app.command("restore")
def restore_model(
    model: Annotated[int, typer.Argument(help="Its number in `station library models`.")],
) -> None:
    """Put an earlier model, or one that was held back, in use."""
    from station.workflows.registry import build_workflow

    store = open_store()
    record = store.models.get(model)
    if record.version != build_workflow(record.workflow, store.settings, record.method).version:
        raise StationError(f"model {model} was trained on another version's measurements: train a new one")
    with store.db.transaction():
        store.models.activate(record)
        store.models.training_ended(record.workflow, store.models.training_asked(record.workflow), None)
        summary = audit(store, "restore model", f"Model {model} is in use")
    say(summary)


@app.command()
def history(as_json: Json = False) -> None:
    """Show what was done to the library and the calibration."""
    from tui.cli.case_text import say_history

    say_history(open_store().journal.history(None), as_json)


def open_library(workflow_name: str | None, method: str | None = None) -> "tuple[Store, Workflow]":
    from station.workflows.registry import build_workflow

    store = open_store()
    return store, build_workflow(workflow_name or store.settings.workflow, store.settings, method)


def audit(store: "Store", action: str, summary: str, case: str | None = None) -> str:
    store.journal.record(case, getpass.getuser(), "command line", action, summary)
    return summary
