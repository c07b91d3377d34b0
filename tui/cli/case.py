"""Cases: opening, showing, signing and exporting."""

import sys
from typing import Annotated, Literal

import typer

from station.bus.commands import COMMANDS
from station.errors import StationError
from station.support.text import local_time
from tui.cli.export import export
from tui.cli.shared import (
    CaseId,
    Json,
    Since,
    Until,
    WorkflowName,
    Yes,
    agreed,
    command,
    open_store,
    say,
    say_json,
    say_table,
)

app = typer.Typer(help="Open, show, sign and export cases.", no_args_is_help=True)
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
    from station.record.plain import as_plain_data
    from station.record.reader import read_record
    from tui.cli.case_text import say_case

    record = read_record(open_store(), case, assess=True)
    if as_json:
        say_json(as_plain_data(record))
    else:
        say_case(record)


@app.command("list")
def list_cases(
    text: Annotated[str, typer.Argument(help="Part of an id, patient, diagnosis or note.")] = "",
    state: Literal["open", "signed"] | None = None,
    workflow: WorkflowName = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    as_json: Json = False,
) -> None:
    """Search the cases, newest first."""
    found = open_store().cases.search(text, state, workflow, None, limit, since, until)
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
        leads = [None if case.stale else case.suggestion or case.headline for case in found]
        say_table([keys, *((*row[:5], lead, row[6]) for row, lead in zip(rows, leads, strict=True))])


@app.command()
def patient(
    case: CaseId,
    patient_id: Annotated[str, typer.Argument(metavar="PATIENT")],
    reason: Annotated[str | None, typer.Option(help="A signed case needs one.")] = None,
    by: Signer = "",
    as_json: Json = False,
) -> None:
    """Add or correct a case's patient id."""
    command("patient", as_json, case=case, value=patient_id, reason=reason, user=by)


@app.command()
def sign(
    case: CaseId,
    label: str,
    by: Signer = "",
    revision: Annotated[int | None, typer.Option(help="Refuse unless `case show` gave this one.")] = None,
    override: Annotated[bool, typer.Option("--override", help="Sign although cells await review.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Record a person's diagnosis, and freeze the suggestion beside it. On a terminal it asks first."""
    sign_case(case, label, by, revision, override, yes, as_json)


def sign_case(
    case: str, label: str | None, by: str, revision: int | None, override: bool, yes: bool, as_json: bool
) -> None:
    if sys.stdin.isatty() and not yes:
        from station.record.reader import read_record
        from tui.cli.case_text import suggestion_line

        record = read_record(open_store(), case)
        if (ahead := record.before_signing) and not ahead.obstacle:
            for line in (ahead.summary, suggestion_line(record.assessment), *ahead.cautions):
                say(line, error=True)
            if ahead.override and not override:
                override = agreed(f"{ahead.override}. Sign without reviewing them?", "signed")
            agreed(f"Sign as {label or record.case.draft}? {COMMANDS['sign'].question}", "signed")
        revision = record.case.revision if revision is None else revision
    arguments = {"value": label, "user": by, "revision": revision, "override": override}
    command("sign", as_json, yes=True, case=case, named=True, **arguments)


@app.command()
def amend(
    case: CaseId, label: str, reason: Annotated[str, typer.Option()], by: Signer = "", as_json: Json = False
) -> None:
    """Change a signed case's diagnosis, with the reason."""
    command("amend", as_json, case=case, value=label, reason=reason, user=by)


@app.command()
def delete(
    case: CaseId,
    yes: Yes = False,
    reason: Annotated[str | None, typer.Option(help="A signed case needs one. It is kept.")] = None,
    as_json: Json = False,
) -> None:
    """Delete a case with its pictures, and whatever it gave to the library."""
    if open_store().cases.named(case).state == "signed" and not reason:
        raise StationError("a signed case is deleted only with a reason: give --reason")
    if not (yes or sys.stdin.isatty()):
        raise StationError("nothing was deleted: confirm it on a terminal, or give --yes")
    command("delete", as_json, yes, case=case, reason=reason)
    for folder in open_store().home.data.glob("replaced-*"):
        say(f"{folder} is the station that a restore replaced. It may hold this case too.", error=True)


@app.command()
def history(case: CaseId, as_json: Json = False) -> None:
    """Show a case's audit trail. Of a deleted case, only who did what and when is left."""
    from station.support.text import tidy
    from tui.cli.case_text import say_history

    if not (entries := open_store().journal.history(tidy(case))):
        raise StationError(f"there is no case {case}")
    say_history(entries, as_json)


app.command()(export)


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
