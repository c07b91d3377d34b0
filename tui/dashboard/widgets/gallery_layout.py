"""Where each object of the record's groups and galleries stands, in rows of equal places."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from station.record.case_record import CaseRecord, ObjectRecord
from station.support.text import capitalised
from tui.dashboard.theme import MUTED, WARNING, fitted, line, swatch

Spot = tuple[str, int, int]  # section, field and object: one object may stand in two galleries


class Section(NamedTuple):
    title: str
    objects: Sequence[ObjectRecord]
    label: str | None = None  # the class of them all
    mark: str | None = None  # what a person says yes or no to


class Place(NamedTuple):
    section: Section
    object: ObjectRecord
    row: int
    column: int

    @property
    def spot(self) -> Spot:
        return self.section.title, self.object.field, self.object.id

    @property
    def cell(self) -> tuple[int, int]:
        return self.object.field, self.object.id


def sections_of(record: CaseRecord) -> list[Section]:
    """Classes that hold something doubtful come first."""
    groups = sorted(record.groups, key=lambda group: not any(each.review for each in group.objects))
    return [
        *(Section(capitalised(each.label), each.objects, label=each.label) for each in groups),
        *(Section(each.title, each.exhibits, mark=each.mark) for each in record.galleries if each.exhibits),
    ]


def lay_out(record: CaseRecord, across: int, pitch: int) -> list[Place]:
    """A section shares a row with the one before only if all of it fits there, its heading too."""
    places: list[Place] = []
    row = column = 0
    for section in sections_of(record):
        needed = max(len(section.objects), _heading(record, section).cell_length // pitch + 1)
        if column and column + needed > across:
            row, column = row + 1, 0
        for at, found in enumerate(section.objects, column):
            places.append(Place(section, found, row + at // across, at % across))
        row, column = places[-1].row, column + needed
    return places


def headings(record: CaseRecord, row: Sequence[Place], pitch: int) -> Content:
    """Each section's, above its first place in the row."""
    text = line()
    for before, place in zip([None, *row], row, strict=False):
        if before is None or before.section is not place.section:
            start = fitted(text, place.column * pitch) if place.column else None
            text = line(start, _heading(record, place.section))
    return text


def _heading(record: CaseRecord, section: Section) -> Content:
    doubtful = sum(bool(each.review) for each in section.objects)
    return line(
        swatch(section.label, record.colours),
        (section.title, "bold"),
        (f" {len(section.objects):,}", MUTED),
        (f" ▲{doubtful:,}", WARNING) if doubtful else None,
    )
