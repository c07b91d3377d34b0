"""Label tables as people and spreadsheets save them, and folders of label/patient/picture."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from station.errors import StationError
from station.imaging.decode import looks_like_picture, picture_files
from station.library.table_columns import choose_columns, describe_columns, meaning_of
from station.library.table_file import read_sheet
from station.support.text import checked, class_key, counted, name_key, parse_mpp, patient_id_key, tidy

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
    used: list[str] = field(default_factory=list)  # columns
    unused: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # sentences on how the file was read

    def cases(self) -> list[list[Row]]:
        """By `case`; without it a patient's rows of one label; without either, each row."""
        groups: dict[object, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(case_key(row) or id(row), []).append(row)
        return list(groups.values())


def case_key(row: Row) -> str | None:
    patient = patient_id_key(row.patient or "")
    if row.case:
        return f"case {name_key(row.case)!r} of {patient!r}"
    return f"patient {patient!r} as {class_key(row.label)!r}" if patient else None


def read_table(path: Path, labelled: bool = True, mpp: float | None = None) -> Table:
    """`mpp` outranks the table's own scales."""
    if path.is_dir() and (path / "index.csv").exists():
        path = path / "index.csv"
    table = Table([], [])
    rows = _folder_cells(path) if path.is_dir() else _file_cells(path, labelled, mpp is not None, table)
    for where, cells in rows:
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
    if 0 < len(nameless := [row.where for row in table.rows if not row.patient]) < len(table.rows):
        table.remarks.append(
            f"No patient is named in {counted(len(nameless), 'row')}, from {nameless[0]}. "
            "Validation takes each such case for another patient."
        )
    return table


def _folder_cells(folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    for file in picture_files(folder):
        relative = file.relative_to(folder)
        yield (
            str(relative),
            {"path": str(relative), **dict(zip(("label", "patient"), relative.parts[:-1], strict=False))},
        )


def _file_cells(
    path: Path, labelled: bool, has_scale: bool, table: Table
) -> Iterator[tuple[str, dict[str, str]]]:
    """Also notes in `table` what was done with the columns, and which rows were passed over."""
    header, rows, remark = read_sheet(path)
    places = choose_columns(path, header, labelled, has_scale)
    table.used, table.unused = describe_columns(header, places)
    table.remarks += [remark] if remark else []
    for number, cells in rows:
        named = {name: cells[place] for name, place in places.items() if place < len(cells)}
        if not any(map(tidy, cells)) or all(meaning_of(named.get(name, "")) == name for name in places):
            continue
        if cells[0].startswith("# ") and not looks_like_picture(named.get("path", "").strip()):
            table.remarks.append(f"Row {number} names no picture, and is taken for a comment.")
        elif any(map(tidy, cells[len(header) :])):
            raise StationError(
                f"{path}, row {number} has more cells than the header: "
                "quote any value that holds the separator"
            )
        else:
            yield f"row {number}", named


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
    if (number := re.fullmatch(r"[0-9][.,]?([0-9]*)[Ee]\+([0-9]+)", text)) and len(number[1]) >= int(
        number[2]
    ):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"  # no digit was lost
    if number or re.fullmatch(r"#[A-Z/0]+[!?]", text):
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
            patients.setdefault(name_key(row.case), {})[patient_id_key(row.patient)] = row.patient
    for row in table.rows:
        if row.case and not row.patient and len(named := patients.get(name_key(row.case), {})) == 1:
            [row.patient] = named.values()
    for first, *others in table.cases():
        if other := next((row for row in others if row.label != first.label), None):
            raise StationError(
                f"case {first.case} is {first.label!r} in {first.where} and {other.label!r} in {other.where}"
            )
