"""Cases: opening, showing, signing and exporting."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from station.errors import StationError
from station.support.text import local_time
from tui.cli.shared import Json, WorkflowName, command, open_store, say, say_json, say_table

app = typer.Typer(help="Open, show, sign and export cases.", no_args_is_help=True)
CaseId = Annotated[str, typer.Argument(metavar="ID")]
Signer = Annotated[str, typer.Option("--by", help="The signer's name; the login name by default.")]


@app.command()
def new(
    case: CaseId,
    workflow: WorkflowName = None,
    patient: Annotated[
        str | None, typer.Option(help="This patient's references are never consulted.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Start a case and make it the current one."""
    command("new_case", as_json, value=case, workflow=workflow, patient=patient)


@app.command("open")
def open_case(case: CaseId, as_json: Json = False) -> None:
    """Make an earlier case the current one."""
    command("open_case", as_json, value=case)


@app.command()
def show(case: CaseId, as_json: Json = False) -> None:
    """Show a case's fields, measurements and suggestion. Needs no daemon."""
    from station.casework.view import view_case
    from station.reports.summary import summarise
    from station.workflows.registry import declaration_of
    from tui.cli.case_text import say_case

    store = open_store()
    view = view_case(store, case, assess=True)
    if as_json:
        say_json(summarise(view))
    else:
        say_case(view, declaration_of(view.case.workflow).noun)


@app.command("list")
def list_cases(
    text: Annotated[str, typer.Argument(help="Part of an id, patient, diagnosis or note.")] = "",
    state: Literal["open", "signed"] | None = None,
    workflow: WorkflowName = None,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    as_json: Json = False,
) -> None:
    """Search the cases, newest first."""
    found = open_store().cases.search(text, state, workflow, limit=limit)
    keys = "id", "created", "workflow", "patient", "state", "suggestion", "diagnosis"
    rows = [
        (
            case.name,
            local_time(case.created),
            case.workflow,
            case.patient,
            case.state,
            None if case.stale else case.suggestion,
            case.diagnosis,
        )
        for case in found
    ]
    if as_json:
        say_json({"cases": [dict(zip(keys, row, strict=True)) for row in rows]})
    else:
        say_table([keys, *rows])


@app.command()
def sign(case: CaseId, label: str, by: Signer = "", as_json: Json = False) -> None:
    """Record a person's diagnosis, and freeze the suggestion beside it."""
    command("sign", as_json, case=case, value=label, user=by, named=True)


@app.command()
def amend(
    case: CaseId, label: str, reason: Annotated[str, typer.Option()], by: Signer = "", as_json: Json = False
) -> None:
    """Change a signed case's diagnosis, with the reason."""
    command("amend", as_json, case=case, value=label, reason=reason, user=by)


@app.command()
def delete(
    case: CaseId,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Delete a case with its pictures, and whatever it gave to the library."""
    open_store().cases.named(case)
    if not yes and not (sys.stdin.isatty() and typer.confirm("Delete the case and its pictures?", err=True)):
        raise StationError("nothing was deleted: confirm it, or give --yes")
    command("delete", as_json, case=case)


@app.command()
def history(case: CaseId, as_json: Json = False) -> None:
    """Show a case's audit trail, which outlasts the case."""
    from station.support.text import tidy
    from tui.cli.case_text import say_history

    if not (entries := open_store().journal.history(tidy(case))):
        raise StationError(f"there is no case {case}")
    say_history(entries, as_json)


@app.command()
def export(
    case: CaseId,
    out: Annotated[Path, typer.Option(metavar="PATH")],
    form: Annotated[Literal["html", "csv", "case-csv", "json", "geojson"], typer.Option("--format")] = "html",
    anonymise: Annotated[bool, typer.Option("--anonymise", help="Leave out the case's identifiers.")] = False,
    field: Annotated[int | None, typer.Option(help="Only the field with this number.")] = None,
    as_json: Json = False,
) -> None:
    """Write a report, a table by nucleus (csv) or by case (case-csv), JSON, or outlines for QuPath."""
    from station.casework.view import view_case
    from station.reports.export import export_case

    store = open_store()
    for remark in export_case(store, view_case(store, case, assess=True), form, out, anonymise, field):
        say(remark, error=True)
    if as_json:
        say_json({"path": str(out)})
    else:
        say(f"Wrote {out}")


def stats(workflow: WorkflowName = None, as_json: Json = False) -> None:
    """Show how often the suggestion and the signed diagnosis agreed."""
    from station.workflows.learning.validation_result import NO_DECISION
    from station.workflows.registry import check_name

    store = open_store()
    pairs = store.cases.agreement(check_name(workflow or store.settings.workflow))
    signed = sum(count for _, _, count in pairs)
    undecided = sum(count for _, suggestion, count in pairs if suggestion is None)
    agreed = sum(count for diagnosis, suggestion, count in pairs if diagnosis == suggestion)
    table = [(diagnosis, suggestion or NO_DECISION, count) for diagnosis, suggestion, count in pairs]
    if as_json:
        say_json({"signed": signed, "agreed": agreed, "no_decision": undecided, "pairs": table})
        return
    say(f"{signed:,} signed, simulated cases apart; {undecided:,} had no decision")
    if decided := signed - undecided:
        say(f"The suggestion agreed with the diagnosis in {agreed:,} of {decided:,} ({agreed / decided:.0%})")
        say_table([("diagnosis", "suggestion", "cases"), *table], "  ")
        say("Signers saw the suggestion, so this is agreement and not accuracy.")
