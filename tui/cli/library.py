"""The reference library. These commands work with or without the daemon."""

import getpass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from station.errors import StationError
from station.text import counted
from tui.cli.shared import (
    Jobs,
    Json,
    Method,
    Mpp,
    Scheduler,
    WorkflowName,
    local_time,
    open_store,
    progress_bars,
    say,
    say_json,
    say_table,
)

if TYPE_CHECKING:
    from station.library.table import Table
    from station.references.figures import Validation
    from station.store.store import Store
    from station.workflow import Workflow

app = typer.Typer(help="Build, train and question the library of confirmed cases.", no_args_is_help=True)
TablePath = Annotated[
    Path, typer.Argument(metavar="TABLE", help="A CSV, or a folder of label/patient/ pictures.")
]
ReferenceId = Annotated[
    int, typer.Argument(metavar="REFERENCE", help="Its number in `station library list`.")
]


@app.command("import")
def import_cases(
    path: TablePath,
    workflow_name: WorkflowName = None,
    mpp: Mpp = None,
    method: Method = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Add reference cases from a table, or from a .zip that `library export` wrote."""
    from station.batch import Workers
    from station.library.archive import import_archive
    from station.library.importing import import_table

    store, workflow = _open(workflow_name, method)
    if path.suffix.lower() == ".zip":
        outcome = import_archive(store, workflow.name, path)
    else:
        table, done = _table(path, mpp, labelled=True), count(1)
        with progress_bars() as show:
            outcome = import_table(
                store,
                workflow,
                table,
                Workers(jobs, scheduler),
                lambda: show("importing", next(done), len(table.rows)),
            )
    classes = store.references.classes(workflow.name)
    summary = f"{counted(outcome.added, 'picture')} added, {outcome.already_there:,} there already"
    _audit(store, "import", summary)
    if as_json:
        import msgspec

        say_json(msgspec.structs.asdict(outcome) | {"cases": sum(classes.values()), "classes": classes})
    else:
        for line in outcome.left_out:
            say(f"Kept, and left out of training: {line}")
        holdings = ", ".join(f"{cases:,} {label}" for label, cases in classes.items())
        say(f"{summary}. The library's cases: {holdings or 'none'}.")
    for error in outcome.errors:
        say(f"station: {error}", error=True)
    raise typer.Exit(bool(outcome.errors))


@app.command()
def train(
    workflow_name: WorkflowName = None, method: Method = None, jobs: Jobs = None, as_json: Json = False
) -> None:
    """Fit a model, validate it by patient and put it to use. Measures again whatever needs it."""
    from station.batch import Workers
    from station.library import training

    store, workflow = _open(workflow_name, method)
    asked = store.models.training_asked(workflow.name)
    with progress_bars() as show:
        record, validation = training.train(store, workflow, Workers(jobs), show)
    if workflow.method == getattr(store.settings, workflow.name).method:
        store.models.training_ended(workflow.name, asked, None)  # the daemon need not do it again
    summary = f"Model {record.id} ({workflow.name}, {workflow.method} method) is trained and in use"
    _audit(store, "train", summary)
    if not as_json:
        say(summary)
    if not isinstance(validation, str):
        _report(validation, as_json, model=record.id)
    elif as_json:
        figures = dict.fromkeys(("balanced_accuracy", "confusion", "no_decision"))
        say_json({"model": record.id, **figures, "warnings": [validation]})
    else:
        say(f"It could not be validated: {validation}")


@app.command()
def evaluate(
    workflow_name: WorkflowName = None,
    method: Method = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML report.")] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Validate the library in nested folds by patient. No model is changed."""
    from station.batch import Workers
    from station.library import training

    store, workflow = _open(workflow_name, method)
    with progress_bars() as show:
        validation = training.evaluate(store, workflow, Workers(jobs), show)
    _report(validation, as_json)
    if report:
        from station.files import write_whole
        from station.reports.validation import validation_page

        scheme, simulated = store.references.scheme(workflow.name), store.references.simulated
        write_whole(report, validation_page(validation, workflow, scheme, simulated=simulated).encode())


@app.command()
def query(
    path: TablePath,
    workflow_name: WorkflowName = None,
    mpp: Mpp = None,
    method: Method = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Assess a table's cases against the library, ignoring their labels and storing nothing."""
    import msgspec

    from station.batch import Workers
    from station.library.querying import query_table
    from tui.cli.case_text import suggestion_line

    store, workflow = _open(workflow_name, method)
    table, done = _table(path, mpp, labelled=False), count(1)
    errors = list(table.problems)
    with progress_bars() as show:
        for answer in query_table(
            store, workflow, table, Workers(jobs), lambda: show("assessing", next(done), len(table.rows))
        ):
            errors += answer.errors
            if as_json:
                found = msgspec.structs.asdict(answer.assessment)
                say_json({"case": answer.case, "paths": answer.paths, **found, "errors": answer.errors})
            else:
                say(f"{answer.case}: {suggestion_line(answer.assessment)}")
    for error in errors:
        say(f"station: {error}", error=True)
    raise typer.Exit(bool(errors))


@app.command("list")
def list_references(workflow_name: WorkflowName = None, as_json: Json = False) -> None:
    """List the reference cases."""
    from station.references.figures import NO_PATIENT

    store, workflow = _open(workflow_name)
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
def relabel(reference: ReferenceId, label: str, workflow_name: WorkflowName = None) -> None:
    """Give a reference another class."""
    from station.library.editing import relabel_reference

    store, workflow = _open(workflow_name)
    with store.db.transaction():
        summary = _audit(store, "relabel", relabel_reference(store, workflow.name, reference, label))
    say(summary)


@app.command()
def remove(reference: ReferenceId, workflow_name: WorkflowName = None) -> None:
    """Take a reference, and its pictures, out of the library."""
    from station.library.editing import remove_reference

    store, workflow = _open(workflow_name)
    with store.db.transaction():
        summary = _audit(store, "remove", remove_reference(store, workflow.name, reference))
    store.pictures.discard_released()
    say(summary)


@app.command()
def promote(case: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Add a signed case to the library."""
    from station.bus.messages import Request
    from station.casework import promotion

    store = open_store()
    with store.db.transaction():
        reply = promotion.promote(store, Request("promote", case))
        _audit(store, "promote", reply.text, reply.case)
    say(reply.text)


@app.command()
def export(
    path: Annotated[Path, typer.Argument(metavar="FILE.zip")], workflow_name: WorkflowName = None
) -> None:
    """Write the library, with its pictures and patient ids, as one file."""
    from station.library.archive import export_archive

    store, workflow = _open(workflow_name)
    say(_audit(store, "export", f"{counted(export_archive(store, workflow.name, path), 'case')} exported"))


@app.command()
def measure(
    workflow_name: WorkflowName = None, method: Method = None, jobs: Jobs = None, scheduler: Scheduler = None
) -> None:
    """Measure the pictures that this version or method has not."""
    from station.batch import Workers
    from station.library.training import measure_library

    store, workflow = _open(workflow_name, method)
    with progress_bars() as show:
        measured = measure_library(store, workflow, Workers(jobs, scheduler), show)
    say(f"{counted(measured, 'picture')} measured")


@app.command()
def models(workflow_name: WorkflowName = None, as_json: Json = False) -> None:
    """List the trained models."""
    store, workflow = _open(workflow_name)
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
            "in use" * each.active,
        )
        for each in found
    ]
    say_table([("model", "trained", "method", "cases", "balanced accuracy", ""), *rows])


@app.command("restore")
def restore_model(
    model: Annotated[int, typer.Argument(help="Its number in `station library models`.")],
) -> None:
    """Put an earlier model back in use."""
    from station.workflows import build_workflow

    store = open_store()
    record = store.models.get(model)
    if record.version != build_workflow(record.workflow, store.settings, record.method).version:
        raise StationError(f"model {model} was trained on another version's measurements: train a new one")
    with store.db.transaction():
        store.models.activate(record)
        store.models.training_ended(record.workflow, store.models.training_asked(record.workflow), None)
        summary = _audit(store, "restore model", f"Model {model} is in use again")
    say(summary)


@app.command()
def history(as_json: Json = False) -> None:
    """Show what was done to the library and the calibration."""
    from tui.cli.case_text import say_history

    say_history(open_store().journal.history(None), as_json)


def _open(workflow_name: str | None, method: str | None = None) -> "tuple[Store, Workflow]":
    from station.workflows import build_workflow

    store = open_store()
    return store, build_workflow(workflow_name or store.settings.workflow, store.settings, method)


def _table(path: Path, mpp: float | None, labelled: bool) -> "Table":
    from station.library.table import read_table

    table = read_table(path, labelled)
    for row in table.rows:
        row.mpp = mpp or row.mpp
    return table


def _audit(store: "Store", action: str, summary: str, case: str | None = None) -> str:
    store.journal.record(case, getpass.getuser(), "command line", action, summary)
    return summary


def _report(validation: "Validation", as_json: bool, **more: int) -> None:
    import msgspec

    from tui.cli.case_text import say_validation

    if as_json:
        say_json(more | msgspec.structs.asdict(validation))
    else:
        say_validation(validation)
