"""Label tables as people and spreadsheets save them, and folders of label/patient/picture."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from station.errors import StationError
from station.imaging.limits import SUFFIXES
from station.support.text import checked, class_key, parse_mpp, tidy

MAX_TABLE_BYTES = 200 << 20
HEADER_WITHIN_ROWS = 50
COLUMNS = ("path", "label", "patient", "case", "mpp")
NO_VALUE = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "\\n"}


@dataclass
class Row:
    where: str  # as a message names it, such as "row 12"
    written: str  # the path as the table has it
    path: Path
    label: str = ""
    patient: str | None = None
    case: str | None = None
    mpp: float | None = None


@dataclass
class Table:
    rows: list[Row]
    problems: list[str]  # one for each row that cannot be used

    def cases(self) -> list[list[Row]]:
        """By `case`; without it a patient's rows of one label; without either, each row."""
        groups: dict[object, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(case_key(row) or id(row), []).append(row)
        return list(groups.values())


def case_key(row: Row) -> str | None:
    patient = (row.patient or "").casefold()
    if row.case:
        return f"case {row.case.casefold()!r} of {patient!r}"
    return f"patient {patient!r} as {class_key(row.label)!r}" if patient else None


def picture_files(folder: Path) -> Iterator[Path]:
    """In a fixed order, without hidden files."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES:
                yield Path(parent, name)


def read_table(path: Path, labelled: bool = True, mpp: float | None = None) -> Table:
    """`mpp` outranks the table's own scales."""
    if path.is_dir() and (path / "index.csv").exists():
        path = path / "index.csv"
    table = Table([], [])
    for where, cells in _folder_cells(path) if path.is_dir() else _csv_cells(path, labelled):
        try:
            table.rows.append(_row(path if path.is_dir() else path.parent, where, cells, labelled))
        except StationError as error:
            table.problems.append(f"{where}: {error}")
    if not table.rows:
        raise StationError(f"{path} has no usable row" + "".join(f"; {each}" for each in table.problems[:1]))
    for row in table.rows:
        row.mpp = mpp or row.mpp
    _agree_on_spellings(table.rows)
    _complete_cases(table)
    return table


def _folder_cells(folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    for file in picture_files(folder):
        relative = file.relative_to(folder)
        yield (
            str(relative),
            {"path": str(relative), **dict(zip(("label", "patient"), relative.parts[:-1], strict=False))},
        )


def _csv_cells(path: Path, labelled: bool) -> Iterator[tuple[str, dict[str, str]]]:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise StationError(f"{path} is larger than {MAX_TABLE_BYTES >> 20} MB")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise StationError(f"{path} is not UTF-8 text: save it as “CSV UTF-8”") from None
    try:
        delimiter, skipped, header = _find_header(path, text)
        if labelled and "label" not in header:
            raise StationError(f"{path} has no `label` column")
        for number, cells in islice(enumerate(_reader(text, delimiter), 1), skipped, None):
            if not any(map(tidy, cells)) or cells[0].startswith("# ") or _names(cells) == header:
                continue
            if any(map(tidy, cells[len(header) :])):
                raise StationError(
                    f"{path}, row {number} has more cells than the header: quote any {delimiter!r} in a value"
                )
            yield f"row {number}", dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise StationError(f"{path} is not a table: {error}") from None


def _reader(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _names(cells: list[str]) -> list[str]:
    """`Patient ID` and `patient_id` are `patient`: missing that column would let patients leak."""
    return [
        re.sub(r"^(patient|case)[ _-]?(id|no\.?|number)$", r"\1", tidy(cell).casefold()) for cell in cells
    ]


def _find_header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The delimiter, the header's row number and its names."""
    for delimiter in ",;\t|":
        for number, cells in enumerate(islice(_reader(text[:100_000], delimiter), HEADER_WITHIN_ROWS), 1):
            if "path" in (names := _names(cells)):
                if twice := [name for name in COLUMNS if names.count(name) > 1]:
                    raise StationError(f"{path} has two `{twice[0]}` columns")
                return delimiter, number, names
    raise StationError(f"{path} has no header row with a `path` column")


def _row(folder: Path, where: str, cells: dict[str, str], labelled: bool) -> Row:
    def optional(name: str) -> str | None:
        value = cells.get(name, "")
        return None if tidy(value).casefold() in NO_VALUE else _cell(value, f"the {name}")

    written = cells.get("path", "").strip().replace("\\", "/")
    if not written or "\0" in written:
        raise StationError("the path is missing")
    # One system composes accents and another does not.
    spellings = [
        folder / written,
        *(folder / unicodedata.normalize(form, written) for form in ("NFC", "NFD")),
    ]
    path = next((each for each in spellings if os.path.exists(each)), spellings[0])  # noqa: PTH110
    label = _cell(cells.get("label", ""), "the label") if labelled else ""
    if labelled and label.casefold() in NO_VALUE - {"none"}:
        raise StationError(f"the label is missing ({label!r})")
    mpp = optional("mpp")
    return Row(
        where, written, path, label, optional("patient"), optional("case"), parse_mpp(mpp) if mpp else None
    )


def _cell(text: str, what: str) -> str:
    """Undoes what a spreadsheet does to a name that looks like a number, or says that it cannot."""
    text = checked(unicodedata.normalize("NFKC", text), what)
    if re.fullmatch(r"#[A-Z/0]+[!?]|\d([.,]\d+)?[Ee]\+\d+", text):
        raise StationError(f"{what} is {text!r}, which a spreadsheet made of it: format the column as text")
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def _agree_on_spellings(rows: list[Row]) -> None:
    """The commonest spelling of each label stands for all; in a tie, the one in lower case."""
    counts = Counter(row.label for row in rows)
    ranked = sorted(counts, key=lambda label: (counts[label], label.islower(), " " in label, label))
    spelling = {class_key(label): label for label in ranked}
    for row in rows:
        row.label = spelling[class_key(row.label)]


def _complete_cases(table: Table) -> None:
    """A patient written once for a case is that of all its rows, and a case has one label."""
    patients: dict[str, dict[str, str]] = {}
    for row in table.rows:
        if row.case and row.patient:
            patients.setdefault(row.case.casefold(), {})[row.patient.casefold()] = row.patient
    for row in table.rows:
        if row.case and not row.patient and len(named := patients.get(row.case.casefold(), {})) == 1:
            [row.patient] = named.values()
    for first, *others in table.cases():
        if other := next((row for row in others if row.label != first.label), None):
            raise StationError(
                f"case {first.case} is {first.label!r} in {first.where} and {other.label!r} in {other.where}"
            )
