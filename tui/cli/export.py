"""`station case export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tui.cli.shared import CaseId, Json, open_store, say, say_json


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
