"""Cases as files, written whole or not at all. Each format imports its libraries only when it is used."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, NamedTuple

import msgspec

from station.errors import StationError
from station.record.case_record import CaseRecord
from station.record.plain import as_plain_data
from station.record.reader import read_record
from station.reports import tables
from station.reports.anonymous import ANONYMOUS
from station.reports.context import ExportContext
from station.store.store import Store
from station.support.files import whole_file

LONGEST_STEM = 55  # characters of up to four bytes, in a file name of 255


class Format(NamedTuple):
    suffix: str  # empty for a folder
    writer: str  # in this package; it takes the context, and an open file or the folder
    obstacle: Callable[[CaseRecord], str | None] = lambda _: None


def _unsigned(record: CaseRecord) -> str | None:
    return None if record.signings else "it is not signed, and only a signed case is a result"


def _empty(record: CaseRecord) -> str | None:
    return None if record.fields else "it has no field"


FORMATS = {
    "html": Format(".html", "case_page:write_page"),
    "pdf": Format(".pdf", "pdf:write_pdf"),
    "csv": Format(".csv", "tables:write_objects"),
    "case-csv": Format(".csv", "export:write_row"),
    "json": Format(".json", "export:write_json"),
    "geojson": Format(".geojson", "qupath:write_collection"),
    "hl7": Format(".hl7", "messages:write_hl7", _unsigned),
    "fhir": Format(".json", "messages:write_fhir", _unsigned),
    "dicom": Format("", "dicom:write_images", _empty),
    "map": Format(".ome.tif", "export:write_map", _empty),
}
_QUPATH_ARCHIVE = Format(".zip", "qupath:write_archive")


def export_case(
    store: Store, name: str, form: str, out: Path, anonymise: bool = False, field_number: int | None = None
) -> list[str]:
    """Returns remarks for the person. GeoJSON into a `.zip` is each field's picture with its outlines."""
    chosen = _QUPATH_ARCHIVE if form == "geojson" and out.suffix.lower() == ".zip" else _format(form)
    with store.db.snapshot():
        record = read_record(store, name, assess=True)
        if obstacle := chosen.obstacle(record):
            raise StationError(f"case {record.case.name} cannot be exported as {form}: {obstacle}")
        context = ExportContext(store, record, ANONYMOUS if anonymise else None, field_number)
        _write(context, chosen, _target(store, out))
    return context.remarks


def export_cases(
    store: Store, names: Sequence[str], form: str, out: Path, anonymise: bool = False
) -> tuple[int, list[str]]:
    """`case-csv` is one table, and any other format a folder. Returns how many were written, and remarks."""
    chosen, target, remarks = _format(form), _target(store, out), []
    stems: set[str] = set()

    def contexts() -> Iterator[ExportContext]:
        for number, name in enumerate(names, 1):
            with store.db.snapshot():  # one for each, so that a long export does not pin the database's log
                record = read_record(store, name, assess=True)
                if obstacle := chosen.obstacle(record):
                    remarks.append(f"Case {record.case.name} is left out: {obstacle}.")
                else:
                    yield ExportContext(store, record, f"{ANONYMOUS}-{number}" if anonymise else None)

    if form == "case-csv":
        with whole_file(target) as file:
            tables.write_cases(contexts(), file)
        return len(names), remarks
    with _whole_folder(target) as folder:
        for context in contexts():
            stem = re.sub(r"[^\w+-]", "_", context.record.case.name)[:LONGEST_STEM]
            stem += f".{len(stems)}" * (stem.casefold() in stems)
            stems.add(stem.casefold())
            try:
                _write(context, chosen, folder / f"{stem}{chosen.suffix}")
            except StationError as error:
                raise StationError(
                    f"nothing was written, because of case {context.record.case.name}: {error}"
                ) from None
            remarks += context.remarks
        if not stems:
            raise StationError(f"none of these cases can be exported as {form}. {' '.join(remarks[:1])}")
    return len(stems), list(dict.fromkeys(remarks))


def write_row(context: ExportContext, file: IO[bytes]) -> None:
    tables.write_cases([context], file)


def write_map(context: ExportContext, file: IO[bytes]) -> None:
    from station.record import map_file

    context.refuse_one_field("the case's map")
    map_file.write_map(context.store, context.record, file)


def write_json(context: ExportContext, file: IO[bytes]) -> None:
    plain, wanted = as_plain_data(context.record), {field.id for field in context.fields}
    plain["fields"] = [field for field in plain["fields"] if field["id"] in wanted]
    plain["suggestion"]["neighbours"] = [
        {key: each[key] for key in ("label", "distance", "votes")}
        for each in plain["suggestion"]["neighbours"]
    ]
    if context.anonymous:
        for field in plain["fields"]:
            field["source"] = field["picture"] = None  # the hash would find the original file
        for signing in plain["signings"]:
            signing["at"] = None
    file.write(msgspec.json.format(msgspec.json.encode(plain, enc_hook=float)) + b"\n")


def _format(form: str) -> Format:
    if form not in FORMATS:
        raise StationError(f"unknown format {form!r}: expected one of {', '.join(FORMATS)}")
    return FORMATS[form]


def _target(store: Store, out: Path) -> Path:
    if (target := out.resolve()) in (store.home.database.resolve(), store.home.config.resolve()):
        raise StationError(f"{out} is one of the station's own files")
    return target


def _write(context: ExportContext, chosen: Format, target: Path) -> None:
    write = resolve_name(f"station.reports.{chosen.writer}")
    with whole_file(target) if chosen.suffix else _whole_folder(target, r"field-\d+\.dcm") as place:
        write(context, place)


@contextmanager
def _whole_folder(path: Path, replaceable: str = "") -> Iterator[Path]:
    """Files appear only once all are written, and never beside others, which may be another patient's."""
    made = not path.exists()
    try:
        path.mkdir(0o700, exist_ok=True)
        earlier = list(path.iterdir())
        if not all(re.fullmatch(replaceable, each.name) for each in earlier):
            raise StationError(f"{path} holds other files: name a new or empty folder")
        with tempfile.TemporaryDirectory(".partial", ".", path) as staging:
            yield Path(staging)
            for each in earlier:
                each.unlink()
            for each in Path(staging).iterdir():
                each.rename(path / each.name)
    except OSError as error:
        raise StationError(f"the folder {path} cannot be written: {error.strerror}") from None
    finally:
        if made and path.exists() and not any(path.iterdir()):
            path.rmdir()
