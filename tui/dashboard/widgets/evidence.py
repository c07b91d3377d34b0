"""What the suggestion rests on: each feature against each class's range, in numbers and as a picture."""

from textual.content import Content

from station.record.case_record import CaseRecord, EvidenceLine
from station.support.text import capitalised
from tui.dashboard.charts import column_of, span
from tui.dashboard.theme import MUTED, classed, fitted, line, paragraphs, spread
from tui.dashboard.widgets.case_tab import TextTab

MOST_WIDTH, MOST_NAME = 100, 24


class Evidence(TextTab):
    TITLE = "Evidence"

    def offered(self, record: CaseRecord) -> bool:
        return bool(record.evidence) or (record.updating and self.display)

    def lines(self, record: CaseRecord, width: int) -> list[Content]:
        if record.updating:
            return [line(record.suggestion.headline)]
        legend = line(("Each class's range in the library: ├ 10th centile, ● median, ┤ 90th centile", MUTED))
        return paragraphs(
            [legend], *(_feature(record, each, min(width, MOST_WIDTH)) for each in record.evidence)
        )


def _feature(record: CaseRecord, evidence: EvidenceLine, width: int) -> list[Content]:
    ends = [evidence.value, *(end for each in evidence.ranges.values() for end in each)]
    axis = min(ends), max(ends)
    names = min(max(map(len, [*evidence.ranges, "this case"])) + 2, MOST_NAME)
    figures = max(
        len(each) for other in record.evidence for each in (other.text, *other.range_texts.values())
    )
    room = max(width - names - figures - 4, 4)

    def row(name: Content, figure: tuple[str, str], marks: Content) -> Content:
        return line(fitted(name, names), "  ", fitted(figure, figures), "  ", marks)

    favours = line(("favours ", MUTED), classed(evidence.favours, record.colours))
    here = line(" " * column_of(evidence.value, axis, room), ("▼", "bold"))
    return [
        spread((capitalised(evidence.feature), "bold"), favours, width),
        *([line((capitalised(evidence.meaning), f"italic {MUTED}"))] if evidence.meaning else []),
        row(line("  this case"), (evidence.text, "bold"), here),
        *(
            row(
                classed(label, record.colours),
                (evidence.range_texts[label], MUTED),
                span(*centiles, axis, room, record.colours.get(label, MUTED)),
            )
            for label, centiles in evidence.ranges.items()
        ),
    ]
