"""The reference library. These commands work with or without the daemon."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from station.support.text import counted
from tui.cli.library_upkeep import audit, open_library
from tui.cli.shared import (
    Jobs,
    Json,
    Method,
    Mpp,
    Scheduler,
    WorkflowName,
    progress_bars,
    say,
    say_json,
)

if TYPE_CHECKING:
    from station.library.table import Table
    from station.workflows.learning.validation_result import Validation

app = typer.Typer(help="Build, train and question the library of confirmed cases.", no_args_is_help=True)
TablePath = Annotated[
    Path,
    typer.Argument(
        metavar="TABLE", help="A CSV, .xlsx or .ods file, or a folder of label/patient/ pictures."
    ),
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
    from station.library.archive import import_archive
    from station.library.slide_rows import with_slides_as_fields
    from station.library.table import read_table
    from station.library.table_import import import_table
    from station.support.batch import Workers

    store, workflow = open_library(workflow_name, method)
    reading: dict[str, list[str]] = {}
    if path.suffix.lower() == ".zip":
        outcome = import_archive(store, workflow.name, path)
    else:
        table = read_table(path, mpp=mpp)
        reading = {"columns_used": table.used, "columns_unused": table.unused, "remarks": table.remarks}
        if not as_json:
            _say_how_read(table, error=False)
        with with_slides_as_fields(table, workflow.name, store.home.data) as table, progress_bars() as show:
            outcome = import_table(store, workflow, table, Workers(jobs, scheduler), show)
    classes = store.references.classes(workflow.name)
    summary = f"{counted(outcome.added, 'picture')} added, {outcome.already_there:,} there already"
    audit(store, "import", summary)
    if as_json:
        import msgspec

        say_json(
            msgspec.structs.asdict(outcome) | reading | {"cases": sum(classes.values()), "classes": classes}
        )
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
    from station.library import training
    from station.support.batch import Workers

    store, workflow = open_library(workflow_name, method)
    asked = store.models.training_asked(workflow.name)
    with progress_bars() as show:
        record, validation = training.train(store, workflow, Workers(jobs), show)
    if workflow.method == store.settings.of(workflow.name).method:
        store.models.training_ended(workflow.name, asked, None)  # the daemon need not do it again
    summary = training.outcome_text(record)
    audit(store, "train", summary)
    if not as_json:
        say(summary)
    if not isinstance(validation, str):
        _report(validation, as_json, model=record.id, held=record.held)
    elif as_json:
        figures = dict.fromkeys(("balanced_accuracy", "confusion", "no_decision"))
        say_json({"model": record.id, "held": record.held, **figures, "warnings": [validation]})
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
    from station.library import training
    from station.support.batch import Workers

    store, workflow = open_library(workflow_name, method)
    with progress_bars() as show:
        validation = training.evaluate(store, workflow, Workers(jobs), show)
    _report(validation, as_json)
    if report:
        from station.reports.validation import validation_page
        from station.support.files import write_whole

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

    from station.library.slide_rows import with_slides_as_fields
    from station.library.table import read_table
    from station.library.table_query import query_table
    from station.support.batch import Workers
    from tui.cli.case_text import suggestion_line

    store, workflow = open_library(workflow_name, method)
    table = read_table(path, labelled=False, mpp=mpp)
    _say_how_read(table, error=True)  # standard output has a line for each case, and no other
    with with_slides_as_fields(table, workflow.name, store.home.data) as table, progress_bars() as show:
        errors = list(table.problems)
        for answer in query_table(store, workflow, table, Workers(jobs), show):
            errors += answer.errors
            if as_json:
                found = msgspec.structs.asdict(answer.assessment)
                say_json({"case": answer.case, "paths": answer.paths, **found, "errors": answer.errors})
            else:
                say(f"{answer.case}: {suggestion_line(answer.assessment)}")
    for error in errors:
        say(f"station: {error}", error=True)
    raise typer.Exit(bool(errors))


def _say_how_read(table: "Table", error: bool) -> None:
    if table.used:
        unused = f" Not used: {', '.join(table.unused)}." if table.unused else ""
        say(f"Columns used: {', '.join(table.used)}.{unused}", error)
    for remark in table.remarks:
        say(remark, error)


def _report(validation: "Validation", as_json: bool, **more: object) -> None:
    import msgspec

    from tui.cli.validation_text import say_validation

    if as_json:
        say_json(more | msgspec.structs.asdict(validation))
    else:
        say_validation(validation)
