"""The suggestion with its scores, warnings and reasons, and what a person has made of it."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content

from station.support.text import capitalised, local_time, number, score_text
from tui.dashboard.case_state import Shown
from tui.dashboard.charts import bar
from tui.dashboard.keys import hints, key_of
from tui.dashboard.session import Session
from tui.dashboard.theme import BLANK, GOOD, MUTED, WARNING, class_colour, fitted, line, spread
from tui.dashboard.widgets.panel import Panel

EVIDENCE_SHOWN = 4


class Suggestion(VerticalScroll, can_focus=False):
    def __init__(self, session: Session, classes: str = "") -> None:
        super().__init__(classes=f"boxed {classes}")
        self.border_title = "Suggestion"
        self._session = session

    def compose(self) -> ComposeResult:
        yield Panel(lambda width: _suggestion_lines(self._session.shown, width))


def verdict_lines(shown: Shown) -> list[Content]:
    """The suggestion or the reason for none. Its warnings always come with it."""
    assessment = shown.view.assessment
    if label := assessment.label:
        verb = "Suggested " if shown.view.signings else "Suggests "
        lines = [line(verb, (f" {label} ", f"$background on {class_colour(label, shown.classes)}"))]
    else:
        lines = [line(("No decision", "bold")), line(capitalised(assessment.reason or ""))]
    return lines + [line((f"▲ {capitalised(warning)}", WARNING)) for warning in assessment.warnings]


def _suggestion_lines(shown: Shown | None, width: int) -> list[Content]:
    if shown is None:
        return [
            line(("No case is open", "bold")),
            BLANK,
            hints([("new_case", "start one, or scan its barcode")]),
        ]
    view, assessment = shown.view, shown.view.assessment
    if not (view.fields or view.signings):
        return [
            line(("No field yet", "bold")),
            BLANK,
            hints([("capture", "capture the view")]),
            *_signings(shown),
        ]
    sections = [_scores(shown, width), _differential(shown, width), _evidence(shown, width)]
    lines = [each for section in sections if section for each in (BLANK, *section)]
    if view.updating:
        # The label goes, and the rest fades: an outdated suggestion must not be read as this one.
        before = [line((each.plain, "dim $muted")) for each in lines]
        remark = [line(("Out of date:", MUTED))] if assessment.scores else []
        return [line(("◌ Updating…", f"bold {WARNING}")), *remark, *before[len(remark) :]]
    signings = _signings(shown)
    note = [BLANK, line(("Note ", MUTED), view.case.note)] if view.case.note else []
    return [*signings, *[BLANK] * bool(signings), *verdict_lines(shown), *lines, *note]


def _signings(shown: Shown) -> list[Content]:
    lines = []
    if draft := shown.view.case.draft:
        lines += [
            line("Diagnosis ", (draft, "bold")),
            line((f"Not signed yet: press {key_of('sign')}", WARNING)),
        ]
    for signing in reversed(shown.view.signings):
        verb, style = "Amended to" if signing.reason else "Signed as", MUTED if lines else f"bold {GOOD}"
        lines.append(
            line((f"{'Earlier: ' + verb.lower() if lines else '✔ ' + verb} {signing.diagnosis}", style))
        )
        lines.append(line((f"by {signing.user}, {local_time(signing.at)[:-3]}", MUTED)))
        lines += [line((signing.reason, "italic"))] if signing.reason else []
    return lines


def _bars(shown: Shown, rows: list[tuple[str, float, str]], width: int) -> list[Content]:
    """Of class, share and figure."""
    names = min(max(len(name) for name, _, _ in rows), width // 2 - 2) + 1
    figures = max(len(figure) for _, _, figure in rows) + 1
    return [
        line(
            fitted(fitted(name, names - 1), names),
            bar(share, width - names - figures, class_colour(name, shown.classes)),
            figure.rjust(figures),
        )
        for name, share, figure in rows
    ]


def _scores(shown: Shown, width: int) -> list[Content]:
    assessment = shown.view.assessment
    rows = [
        (name, score, score_text(score, assessment.score_kind)) for name, score in assessment.scores.items()
    ]
    return [line((capitalised(assessment.score_kind), MUTED)), *_bars(shown, rows, width)] if rows else []


def _differential(shown: Shown, width: int) -> list[Content]:
    counts = shown.view.assessment.differential
    if not (total := sum(counts.values())):
        return []
    rows = [(name, count / total, f"{count} {count / total:4.0%}") for name, count in counts.items()]
    return [line((f"Differential of {shown.counted(total)}", MUTED)), *_bars(shown, rows, width)]


def _evidence(shown: Shown, width: int) -> list[Content]:
    lines = []
    for each in shown.view.assessment.evidence[:EVIDENCE_SHOWN]:
        favours = (each.favours, class_colour(each.favours, shown.classes))
        value = (f"  {number(each.value)} {each.unit}", "bold")
        lines.append(line(capitalised(each.feature)))
        lines.append(spread(value, line((f"{each.weight:.0%} for ", MUTED), favours), width))
    return [line(("What weighed most", MUTED)), *lines] if lines else []
