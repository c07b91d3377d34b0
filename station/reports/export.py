"""A case as a file, written whole or not at all."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

import msgspec

from station.casework.view import CaseView
from station.errors import StationError
from station.reports import case_page, qupath, tables
from station.reports.dossier import Dossier
from station.reports.summary import summarise
from station.store.store import Store
from station.support.files import whole_file


def _write_json(dossier: Dossier, file: IO[bytes]) -> None:
    summary, wanted = summarise(dossier.view), {field.id for field in dossier.fields}
    summary["fields"] = [field for field in summary["fields"] if field["id"] in wanted]
    summary["suggestion"]["neighbours"] = [
        {"label": each.label, "distance": each.distance, "votes": each.votes}
        for each in dossier.assessment.neighbours
    ]
    if dossier.anonymous:
        for field in summary["fields"]:
            field["source"] = field["picture"] = None  # the hash would find the original file
        for signing in summary["signings"]:
            signing["at"] = None
    file.write(msgspec.json.format(msgspec.json.encode(summary, enc_hook=float)) + b"\n")


_WRITERS: dict[str, Callable[[Dossier, IO[bytes]], None]] = {
    "html": case_page.write_page,
    "csv": tables.write_objects,
    "case-csv": tables.write_case,
    "json": _write_json,
    "geojson": qupath.write_collection,
}


def export_case(
    store: Store, view: CaseView, form: str, out: Path, anonymise: bool, field_number: int | None
) -> list[str]:
    """Returns remarks for the person. GeoJSON into a `.zip` is each field's picture with its outlines."""
    if form not in _WRITERS:
        raise StationError(f"unknown format {form!r}: expected one of {', '.join(_WRITERS)}")
    target, home = out.resolve(), store.home
    if target in (home.database.resolve(), home.config.resolve()):
        raise StationError(f"{out} is one of the station's own files")
    zipped = form == "geojson" and out.suffix.lower() == ".zip"
    with store.db.snapshot():
        dossier = Dossier(store, view, anonymise, field_number)
        with whole_file(target) as file:
            (qupath.write_archive if zipped else _WRITERS[form])(dossier, file)
    return qupath.remarks(dossier, zipped) if form == "geojson" else []
