"""CSV by object and by case, in which a spreadsheet finds nothing to run."""

import codecs
import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import IO

import numpy as np

from station import NOTICE
from station.errors import StationError
from station.reports.dossier import Dossier

# A spreadsheet set up for decimal commas also starts a cell after each semicolon.
_FORMULA_STARTS = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@－＝＋＠])")
_OBJECT_COLUMNS = "case simulated field object status class x_px y_px box_width_px box_height_px um_per_px"


def cell(value: str | float | None) -> str:
    """Text is quoted, with an apostrophe before what would be a formula. Numbers are bare."""
    if isinstance(value, str):
        return '"' + _FORMULA_STARTS.sub(r"\1'", value).replace('"', '""') + '"'
    if isinstance(value, int):
        return str(value).lower()
    return f"{value:.7g}" if value is not None and math.isfinite(value) else ""


def _cells(values: Iterable[str | float | None]) -> str:
    return ",".join(map(cell, values))


def _start(file: IO[bytes], columns: Iterable[str]) -> None:
    """Without the byte-order mark, Excel misreads accents."""
    file.write(codecs.BOM_UTF8 + f"{_cells(columns)}\r\n".encode())


def write_objects(dossier: Dossier, file: IO[bytes]) -> None:
    """Where only some fields have a scale, each size has a column in µm and another in pixels."""
    kinds = {(each.version, bool(each.mpp)): each for each in dossier.fields if each.state == "measured"}
    samples = filter(None, map(dossier.measured, kinds.values()))  # fields of a kind share their columns
    keys = list(dict.fromkeys(key for each in samples for key in each.keys))
    _start(file, [*_OBJECT_COLUMNS.split(), *keys])
    case = dossier.view.case
    for each in dossier.each_measured():
        found, start = each.measurements, _cells([case.name, case.simulated, each.field.number])
        numbers = ",".join("%.7g" if key in each.keys else "" for key in keys)
        values = each.values[:, [each.keys.index(key) for key in keys if key in each.keys]]
        values = np.where(np.isfinite(values), values, np.nan)
        places = zip(found.centres.tolist(), found.boxes[:, 2:].tolist(), strict=True)
        for number, status, label, (centre, size), row in zip(
            found.ids.tolist(), each.statuses, each.labels, places, values, strict=True
        ):
            measures = (numbers % tuple(row.tolist())).replace("nan", "")
            facts = _cells([number, status, label, *centre, *size, found.mpp])
            file.write(f"{start},{facts},{measures}\r\n".encode())


def write_case(dossier: Dossier, file: IO[bytes]) -> None:
    view, assessment = dossier.view, dossier.assessment
    if len(dossier.fields) < len(view.fields):
        raise StationError("the case's row is of all its fields: leave out --field")
    case, verdict, signing = view.case, view.verdict, view.signings[-1] if view.signings else None
    signed_at = datetime.fromtimestamp(signing.at, UTC) if signing and signing.at else None
    score = assessment.score_kind.replace(" ", "_")
    row = {
        "case": case.name,
        "patient": case.patient,
        "workflow": case.workflow,
        "simulated": case.simulated,
        "state": case.state,
        "fields": len(view.fields),
        "count": assessment.count,
        "suggestion": assessment.label,
        "no_decision_reason": assessment.reason,
        "warnings": " | ".join(assessment.warnings),
        "diagnosis": case.diagnosis,
        "signed_by": signing.user if signing else None,
        "signed_at": signed_at.isoformat(timespec="seconds") if signed_at else None,
        "amendment_reason": signing.reason if signing else None,
        "note": case.note,
        "method": verdict.method if verdict else None,
        "version": verdict.version if verdict else None,
        "model": verdict.model if verdict else None,
        **{f"{score}:{name}": value for name, value in assessment.scores.items()},
        **{f"differential:{name}": count for name, count in assessment.differential.items()},
        **assessment.features,
        "notice": NOTICE,
    }
    _start(file, row)
    file.write(f"{_cells(row.values())}\r\n".encode())
