"""What a person writes on a case, as a form: patient, typed values, the report's items, the note."""

from typing import NamedTuple

from textual.content import Content
from textual.geometry import Region

from station.record.case_record import CaseRecord
from station.record.wording import with_unit
from tui.dashboard.theme import MUTED, clickable, fitted, line, paragraphs
from tui.dashboard.widgets.case_tab import Hints, TextTab
from tui.dashboard.widgets.result import diagnosis_lines, note_lines


class Entry(NamedTuple):
    title: str
    value: str | None
    command: str
    name: str | None = None  # of the input or the item


class Report(TextTab):
    TITLE = "Report"
    _cursor = 0

    def hints(self, record: CaseRecord) -> Hints:
        return [("↑↓", "move"), ("Enter", "fill in")]

    def lines(self, record: CaseRecord, width: int) -> list[Content]:
        entries = _entries(record)
        self._cursor = min(self._cursor, len(entries) - 1)
        titles, rows = min(max(len(each.title) for each in entries) + 2, width // 2), []
        for at, entry in enumerate(entries):
            here = at == self._cursor
            title = fitted((entry.title, "bold" if here else MUTED), titles)
            row = line("▶ " if here else "  ", title, entry.value or ("–", MUTED))
            rows.append(clickable(row, f"focused.entry({at})"))
        return paragraphs(rows, note_lines(record), diagnosis_lines(record))

    def step_down(self, steps: int) -> None:
        if record := self.session.record:
            wanted, last = self._cursor + steps, len(_entries(record)) - 1
            self._cursor = min(max(wanted, 0), last)
            if wanted > last:
                super().step_down(steps)
            else:
                self.scroll_to_region(Region(0, self._cursor, 1, 1), animate=False)

    def activate(self, at: int | None = None) -> None:
        self._cursor = self._cursor if at is None else at
        if (record := self.session.record) and self._cursor < len(entries := _entries(record)):
            self.run(entries[self._cursor].command, value=entries[self._cursor].name)


def _entries(record: CaseRecord) -> list[Entry]:
    """An answer stays in sight although its item has left the template, since it is signed with the case."""
    case = record.case
    items = {each.name: Entry(each.title, None, "item", each.name) for each in record.items}
    items |= {each.name: Entry(each.title, each.value, "item", each.name) for each in case.answers}
    return [
        Entry("Patient id", case.patient, "patient"),
        *(
            Entry(each.title, with_unit(case.inputs.get(each.name), each.unit), "enter", each.name)
            for each in record.inputs
        ),
        *items.values(),
        Entry("Note", "see below" if case.note else None, "note"),
        Entry("Diagnosis", case.diagnosis or case.draft, "amend" if record.signings else "sign"),
    ]
