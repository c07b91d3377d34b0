"""A table's file as rows of text: CSV as people and spreadsheets save it, or the spreadsheet itself."""

import csv
import io
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from station.errors import StationError
from station.imaging.decode import looks_like_picture
from station.library.table_columns import meaning_of

MAX_TABLE_BYTES = 200 << 20
HEADER_WITHIN_ROWS = 50
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
EXACT_DIGITS = 15  # of a number in a spreadsheet


class Sheet(NamedTuple):
    header: list[str]
    rows: Iterator[tuple[int, list[str]]]  # those below the header, each with its number in the file
    remark: str = ""  # how the file was read, where that could surprise


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise StationError(f"{path} is larger than {MAX_TABLE_BYTES >> 20} MB")
    if sheet := _from_spreadsheet(path) if path.suffix.lower() in SPREADSHEETS else _from_text(path):
        return sheet
    raise StationError(f"{path} has no header row with a `path` column")


def _below_header(rows: Iterator[tuple[int, list[str]]], remark: str) -> Sheet | None:
    for _, cells in islice(rows, HEADER_WITHIN_ROWS):
        if "path" in map(meaning_of, cells):
            return Sheet(cells, rows, remark)
    return None


def _from_text(path: Path) -> Sheet | None:
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])  # a BOM comes first
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text:
        raise StationError(f"{path} is neither CSV text nor a spreadsheet ({', '.join(SPREADSHEETS)})")
    remark = "" if encoding.startswith("utf") else f"The text is not UTF-8, and was read as {encoding}."
    for delimiter in ",;\t|":
        if _below_header(enumerate(_split(text[:100_000], delimiter)), ""):
            return _below_header(_text_rows(path, text, delimiter), remark)
    return None


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)


def _text_rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """A cell may hold several lines. One that holds further rows has a quotation mark without its pair."""
    number, unclosed = 0, 'has a " that is never closed, and hides the rows below it: remove or double it'
    try:
        for number, cells in enumerate(_split(text, delimiter), 1):
            further = [line for cell in cells if "\n" in cell for line in cell.split("\n")[1:]]
            if any(
                delimiter in line
                and any(looks_like_picture(part.strip(' "')) for part in line.split(delimiter))
                for line in further
            ):
                raise StationError(f"{path}, row {number} {unclosed}")
            yield number, cells
    except csv.Error:  # the cell has outgrown the module's limit
        raise StationError(f"{path}, row {number + 1} {unclosed}") from None


def _from_spreadsheet(path: Path) -> Sheet | None:
    """The one visible sheet that has a `path` column."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    tells_merges = path.suffix.lower() in (".xlsx", ".xlsm", ".xls")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                    raise StationError(f"{path} unpacks to more than {MAX_TABLE_BYTES >> 20} MB")
        with CalamineWorkbook.from_path(path) as book:
            names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            found = {
                name: _below_header(
                    _sheet_rows(book.get_sheet_by_name(name, load_merged_cells=tells_merges), tells_merges),
                    f"The sheet {name!r} was read." if len(names) > 1 else "",
                )
                for name in names
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise StationError(f"{path} cannot be read as a spreadsheet: {error}") from None
    if len(tables := [name for name in found if found[name]]) > 1:
        raise StationError(f"{path} has a table on {tables[0]!r} and on {tables[1]!r}: hide or remove one")
    return found[tables[0]] if tables else None


def _sheet_rows(sheet: Any, tells_merges: bool) -> Iterator[tuple[int, list[str]]]:
    """A merged cell, such as one patient beside several pictures, holds for each of its rows."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if tells_merges else []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return enumerate(([_as_text(value) for value in row] for row in rows), 1)


def _as_text(value: Any) -> str:
    from python_calamine import CellError

    if isinstance(value, float):
        return f"{value:.{EXACT_DIGITS}G}"
    return value.value if isinstance(value, CellError) else str(value)
