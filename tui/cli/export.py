"""`station case export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from station.errors import StationError
from station.support.text import counted
from tui.cli.shared import Json, Since, Until, WorkflowName, open_store, say, say_json

Form = Literal["html", "pdf", "csv", "case-csv", "json", "geojson", "hl7", "fhir", "dicom", "map"]


def export(
    out: Annotated[Path, typer.Option(metavar="PATH")],
    cases: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    form: Annotated[Form, typer.Option("--format")] = "html",
    anonymise: Annotated[bool, typer.Option("--anonymise", help="Leave out the case's identifiers.")] = False,
    field: Annotated[int | None, typer.Option(help="Only the field with this number.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every case, in place of ids.")] = False,
    since: Since = None,
    until: Until = None,
    state: Literal["open", "signed"] | None = None,
    workflow: WorkflowName = None,
    as_json: Json = False,
) -> None:
    """Write a report, a table, outlines for QuPath, a result for a laboratory system, DICOM images or a map.

    Several cases, named or selected, go into one table (case-csv) or else into a folder.
    """
    from station.reports.export import export_case, export_cases
    from station.workflows.registry import check_name

    selecting = every or any(each is not None for each in (since, until, state, workflow))
    if selecting == bool(cases):
        raise StationError("give either ids, or --all, --since, --until, --state or --workflow")
    store = open_store()
    if cases and len(cases) == 1:
        count, remarks = 1, export_case(store, cases[0], form, out, anonymise, field)
    elif field is not None:
        raise StationError("--field is for one case")
    else:
        if cases:
            found = [store.cases.named(name) for name in cases]
        else:
            found = store.cases.search("", state, workflow and check_name(workflow), None, -1, since, until)[
                ::-1
            ]
        if not found:
            raise StationError("no case matches, so nothing was written")
        count, remarks = export_cases(
            store, list(dict.fromkeys(each.name for each in found)), form, out, anonymise
        )
    for remark in remarks:
        say(remark, error=True)
    if as_json:
        say_json({"path": str(out), "cases": count})
    else:
        say(f"Wrote {out}" + f": {counted(count, 'case')}" * (selecting or count > 1))
