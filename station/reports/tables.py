"""CSV by object and by case, in which a spreadsheet finds nothing to run."""

import codecs
import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import IO

import numpy as np

from station import NOTICE
from station.record.case_record import CaseRecord
from station.record.objects import read_objects
from station.reports.context import ExportContext, keys_of
from station.workflows.registry import build_workflow, declaration_of

# A spreadsheet set up for decimal commas also starts a cell after each semicolon.
_FORMULA_STARTS = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@－＝＋＠])")
_OBJECT_COLUMNS = "case simulated field object status class x_px y_px box_width_px box_height_px um_per_px"
Row = dict[str, str | float | None]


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


def write_objects(context: ExportContext, file: IO[bytes]) -> None:
    """Where only some fields have a scale, each size has a column in µm and another in pixels."""
    record, case = context.record, context.record.case
    kinds = {(each.version, bool(each.mpp)): each for each in context.fields if each.state == "measured"}
    samples = (read_objects(context.store, record, each) for each in kinds.values())  # a kind shares columns
    keys = list(dict.fromkeys(key for each in samples if each for key in keys_of(each)))
    marks = [mark.name for mark in declaration_of(case.workflow).marks]
    decisions = ["class_decided_by", "class_changed_from", *(f"accepted:{mark}" for mark in marks)]
    _start(file, [*_OBJECT_COLUMNS.split(), *keys, *decisions])
    for each in context.measured():
        found, own = each.measurements, keys_of(each)
        start = _cells([case.name, case.simulated, each.field.number])
        numbers = ",".join("%.7g" if key in own else "" for key in keys)
        values = each.values[:, [own.index(key) for key in keys if key in own]]
        values = np.where(np.isfinite(values), values, np.nan)
        places = zip(found.centres.tolist(), found.boxes[:, 2:].tolist(), strict=True)
        for one, (centre, size), row in zip(each.objects, places, values, strict=True):
            facts = _cells([one.id, one.status, one.type, *centre, *size, found.mpp])
            measures = [(numbers % tuple(row.tolist())).replace("nan", "")] * bool(keys)
            decided = _cells([one.type and one.decided_by, one.changed_from, *map(one.marks.get, marks)])
            file.write(f"{','.join([start, facts, *measures, decided])}\r\n".encode())


def write_cases(contexts: Iterable[ExportContext], file: IO[bytes]) -> None:
    """A row a case. What only some cases have, such as an older version's features, comes last."""
    rows: list[Row] = []
    columns: dict[str, None] = {}
    for context in contexts:
        context.refuse_one_field("the case's row")
        facts = _facts(context.record)
        columns |= dict.fromkeys([*facts, *_expected_columns(context), "notice"])
        rows.append(facts | _figures(context.record) | {"notice": NOTICE})
    columns |= dict.fromkeys(sorted({key for row in rows for key in row}))
    _start(file, columns)
    file.writelines(f"{_cells(map(row.get, columns))}\r\n".encode() for row in rows)


def _facts(record: CaseRecord) -> Row:
    case, assessment = record.case, record.assessment
    signing = record.signings[-1] if record.signings else None
    signed_at = datetime.fromtimestamp(signing.at, UTC) if signing and signing.at else None
    return {
        "case": case.name,
        "patient": case.patient,
        "workflow": case.workflow,
        "simulated": case.simulated,
        "state": case.state,
        "fields": len(record.fields),
        "count": assessment.count,
        "suggestion": assessment.label,
        "no_decision_reason": assessment.reason,
        "warnings": " | ".join(assessment.warnings),
        "diagnosis": case.diagnosis,
        "signed_by": signing.user if signing else None,
        "signed_at": signed_at.isoformat(timespec="seconds") if signed_at else None,
        "amendment_reason": signing.reason if signing else None,
        "note": case.note,
        "method": record.method,
        "version": record.version,
        "model": record.model,
        "flags": " | ".join(flag.text for flag in record.flags),
        "override": record.signings[0].override if signing else None,
        "changes": " | ".join(record.changes),
    }


def _expected_columns(context: ExportContext) -> list[str]:
    """From the workflow, the library and the template, and never from the case."""
    record = context.record
    declaration = declaration_of(record.case.workflow)
    features = build_workflow(declaration.name, context.store.settings).features
    return [
        *(f"{kind}:{name}" for kind in ("probability", "share_of_votes") for name in record.library_classes),
        *(f"differential:{name}" for name in record.object_classes if declaration.library_of_objects),
        *(f"quantity:{key}{part}" for key in declaration.quantities for part in ("", ":low", ":high")),
        *(f"input:{each.name}" for each in record.inputs),
        *(f"report:{each.name}" for each in record.items),
        *(column.key(mpp) for mpp in (1, None) for column in features),
    ]


def _figures(record: CaseRecord) -> Row:
    assessment = record.assessment
    kind = assessment.score_kind.replace(" ", "_")
    return {
        **{f"{kind}:{each.label}": each.value for each in record.suggestion.scores},
        **{f"differential:{name}": count for name, count in assessment.differential.items()},
        **{
            f"quantity:{each.key}{part}": value
            for each in record.quantities
            if each.key in declaration_of(record.case.workflow).quantities  # others come and go with the case
            for part, value in (("", each.value), (":low", each.low), (":high", each.high))
        },
        **{f"input:{name}": value for name, value in record.case.inputs.items()},
        **{f"report:{each.name}": each.value for each in record.case.answers},
        **assessment.features,
    }
