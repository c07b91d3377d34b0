"""What the record says of a case: flags, the suggestion, quantities, and what a person has made of it."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from station.record.case_record import BeforeSigning, CaseRecord
from station.support.text import capitalised
from tui.dashboard.charts import bar
from tui.dashboard.keys import hints, key_of
from tui.dashboard.session import Session
from tui.dashboard.theme import (
    BAD,
    BLANK,
    GOOD,
    MUTED,
    WARNING,
    fitted,
    joined,
    line,
    paragraphs,
    swatch,
    warning,
)
from tui.dashboard.widgets.case_tab import TextTab
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.quantities import quantity_lines

MOST_SCORE_WIDTH, SIGNING_WIDTH = 60, 64


class ResultBox(VerticalScroll, can_focus=False):
    """At the side of a picture. The flags are in the bar above it."""

    def __init__(self, session: Session, classes: str = "") -> None:
        super().__init__(classes=f"boxed {classes}")
        self.border_title = "Result"
        self._session = session

    def compose(self) -> ComposeResult:
        yield Panel(lambda width: _result_lines(self._session.record, width, whole=False))


class Result(TextTab):
    TITLE = "Result"

    def lines(self, record: CaseRecord, width: int) -> list[Content]:
        return paragraphs(_flags(record), _result_lines(record, width, whole=True))


def signing_lines(record: CaseRecord, before: BeforeSigning) -> list[Content]:
    """What a signature would cover, the most pressing first."""
    answers = [line((f"{each.title}: ", MUTED), each.value) for each in record.case.answers]
    return [
        joined([(before.summary, "bold"), (f"revision {record.case.revision}", MUTED)]),
        *_flags(record),
        *map(warning, filter(None, [before.override, *before.cautions])),
        *_suggestion(record),
        *answers,
        *note_lines(record),
        *([BLANK, *quantity_lines(record, SIGNING_WIDTH, meanings=False)] if record.quantities else []),
    ]


def note_lines(record: CaseRecord) -> list[Content]:
    case = record.case
    title = ("Note, dictated and not yet read: ", WARNING) if case.dictated else ("Note: ", MUTED)
    return [line(title, case.note)] if case.note else []


def diagnosis_lines(record: CaseRecord) -> list[Content]:
    if not record.signings:
        unsigned = line((f"Not signed yet: press {key_of('sign')}", WARNING))
        return [line("Diagnosis ", (record.case.draft, "bold")), unsigned] if record.case.draft else []
    *earlier, last = record.signings
    return [
        line((f"✔ {last.title}", f"bold {GOOD}"), (last.text.removeprefix(last.title), MUTED)),
        *([line(record.delivery)] if record.delivery else []),
        *(line((f"Earlier: {each.text}", MUTED)) for each in reversed(earlier)),
    ]


def _result_lines(record: CaseRecord | None, width: int, whole: bool) -> list[Content]:
    if record is None:
        return [
            line(("No case is open", "bold")),
            BLANK,
            hints([("new_case", "start one, or scan its barcode")]),
        ]
    if not (record.fields or record.signings):
        start = [line(("No field yet", "bold")), BLANK, hints([("capture", "capture the view")])]
        return paragraphs(start, diagnosis_lines(record), note_lines(record))
    quantities = quantity_lines(record, width, whole)
    if record.updating:  # they must not be read as those of the case as it is now
        quantities = [line((each.plain, "dim $muted")) for each in quantities]
    changes = [line(("✎ ", MUTED), each) for each in record.changes]
    return paragraphs(
        diagnosis_lines(record),
        _suggestion(record) + [line((record.count_text, MUTED))] * (not record.updating),
        note_lines(record),
        _scores(record, min(width, MOST_SCORE_WIDTH)),
        quantities,
        changes,
    )


def _flags(record: CaseRecord) -> list[Content]:
    return [line((f"⚑ {capitalised(flag.text)}", f"bold {BAD}")) for flag in record.flags]


def _suggestion(record: CaseRecord) -> list[Content]:
    """Its reason and its warnings always come with it."""
    suggestion = record.suggestion
    style = f"bold {WARNING}" if record.updating else "bold"
    return [
        line(swatch(suggestion.label, record.colours), (suggestion.headline, style)),
        *([line(capitalised(suggestion.reason))] if suggestion.reason else []),
        *map(warning, suggestion.warnings),
    ]


def _scores(record: CaseRecord, width: int) -> list[Content]:
    if not (scores := record.suggestion.scores):
        return []
    names = min(max(len(each.label) for each in scores), width // 2 - 2)
    figures = max(len(each.text) for each in scores) + 1
    bars = (
        line(
            fitted(each.label, names),
            " ",
            bar(each.value, width - names - figures - 1, record.colours.get(each.label, MUTED)),
            each.text.rjust(figures),
        )
        for each in scores
    )
    return [line((record.suggestion.score_title, MUTED)), *bars]
