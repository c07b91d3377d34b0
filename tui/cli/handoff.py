"""`station report` and `station handoff`: the structured report, and the way to the laboratory system."""

import getpass
import sys
from typing import Annotated

import typer

from station.errors import StationError
from station.support.text import counted, local_time
from tui.cli.shared import (
    CaseId,
    Json,
    WorkflowName,
    Yes,
    agreed,
    command,
    open_store,
    say,
    say_json,
    say_table,
)

report = typer.Typer(help="Fill in a case's structured report, and edit its template.", no_args_is_help=True)
app = typer.Typer(help="Follow signed cases to the laboratory system.", no_args_is_help=True)


@report.command()
def items(case: CaseId, as_json: Json = False) -> None:
    """List the report's items, with their values and choices. Needs no daemon."""
    from station.casework.report_template import Item, items_of

    store = open_store()
    found = store.cases.named(case)
    values = {each.name: each.value for each in found.answers}
    known = {
        each.name: Item(each.name, each.title) for each in found.answers
    }  # the template may have changed
    offered = {each.name: each for each in items_of(store.home, found.workflow)}
    rows = [
        {"name": name, "title": each.title, "value": values.get(name), "choices": each.choices}
        for name, each in (offered | known | offered).items()
    ]
    if as_json:
        say_json({"items": rows})
        return
    for row in rows:
        say(f"{row['name']}: {row['value'] or '–'}")
        say(f"    {row['title']}: {'; '.join(row['choices'] or ['any text'])}")


@report.command()
def fill(
    case: CaseId,
    answers: Annotated[list[str], typer.Argument(metavar="NAME=VALUE...", help="An empty value clears it.")],
    as_json: Json = False,
) -> None:
    """Fill in items of an open case's report."""
    from station.casework.report_template import answered

    store = open_store()
    workflow = store.cases.named(case).workflow
    for answer in answers:  # all are checked before any is written
        name, equals, value = answer.partition("=")
        if not equals:
            raise StationError(
                f"expected NAME=VALUE, not {answer[:40]!r}: put quotes round a value with spaces"
            )
        answered(store.home, workflow, name, value.strip())
    for answer in answers:
        command("item", as_json, case=case, named=True, value=answer)


@report.command()
def template(workflow: WorkflowName = None, as_json: Json = False) -> None:
    """Print the path of the laboratory's own template, after copying the shipped one there if it has none."""
    from station.casework.report_template import template_of, template_paths
    from station.support.files import write_whole

    store = open_store()
    own, shipped = template_paths(store.home, workflow := workflow or store.settings.workflow)
    if not own.exists():
        own.parent.mkdir(exist_ok=True)
        write_whole(own, shipped.read_bytes() if shipped.exists() else b"items: []\n")
    template_of(store.home, workflow)
    if as_json:
        say_json({"path": str(own)})
    else:
        say(str(own))


@app.command("list")
def list_messages(
    case: Annotated[str | None, typer.Argument(metavar="[ID]")] = None, as_json: Json = False
) -> None:
    """List the messages that are waiting or were rejected, or all of one case's. Needs no daemon."""
    store = open_store()
    found = store.outbox.of(store.cases.named(case).id) if case else store.outbox.unsettled()
    keys = "case", "patient", "kind", "message_id", "queued", "state", "attempts", "error"
    rows = [
        (
            each.case_name,
            each.patient,
            "withdrawal" if each.withdraws else "amendment" if each.signing else "result",
            each.message_id,
            local_time(each.created),
            each.state,
            each.attempts,
            each.error,
        )
        for each in found
    ]
    if as_json:
        say_json({"messages": [dict(zip(keys, row, strict=True)) for row in rows]})
    elif rows:
        say_table([keys, *rows])
    else:
        say("The case has never been queued" if case else "Nothing is waiting, and nothing was rejected")


@app.command()
def send(case: CaseId, yes: Yes = False, as_json: Json = False) -> None:
    """Send a signed case again, or for the first time if it was signed before handoff.to was set."""
    command("send_again", as_json, yes, case=case)


@app.command()
def dismiss(case: CaseId, yes: Yes = False) -> None:
    """Give up a case's waiting and rejected messages, once it is dealt with by hand. Needs no daemon."""
    store = open_store()
    found = store.cases.named(case)
    if sys.stdin.isatty() and not yes:
        agreed(f"The laboratory system will not get case {found.name} unless it is sent again. Dismiss it?")
    with store.db.transaction():
        if not (count := store.outbox.dismiss(found.id)):
            raise StationError(f"case {found.name} has no message that is waiting or was rejected")
        text = f"{counted(count, 'message')} to the laboratory system dismissed"
        store.journal.record(found.name, getpass.getuser(), "command line", "dismiss_messages", text)
    say(text)
