"""A validation's figures with their intervals, and its confusion table."""

from textual.content import Content

from station.support.text import capitalised, counted
from station.workflows.learning.validation_result import HEADLINES, Interval, Validation
from tui.dashboard.charts import span
from tui.dashboard.theme import BAD, BLANK, GOOD, MUTED, WARNING, fitted, line, spread

_NAME, _FIGURES = 27, 19


def figure_lines(found: Validation | None, width: int) -> list[Content]:
    if found is None:
        return [line(("Not validated yet.", MUTED))]
    room = max(width - _NAME - _FIGURES, 4)

    def row(title: str, value: float, interval: Interval, style: str = "$primary") -> Content:
        marks = span(interval.low, value, interval.high, (0, 1), room, style)
        limits = f" {interval.low:5.2f} to {interval.high:.2f}"
        return line(fitted(title, _NAME - 1), " ", marks, (f"{value:5.2f}", "bold"), (limits, MUTED))

    chance = f"chance ({found.chance:.2f})"
    verdict = (f"✔ Better than {chance}", GOOD) if found.beats_chance else (f"✘ No better than {chance}", BAD)
    size = f" on {counted(found.cases, 'case')} of {counted(found.patients, 'patient')}, {found.folds} folds"
    lines = [
        line(verdict, size),
        *(line((f"▲ {capitalised(each)}", WARNING)) for each in found.warnings),
        BLANK,
    ]
    lines.append(
        line(
            fitted(("By forced choice", MUTED), _NAME),
            spread(("0", MUTED), ("1", MUTED), room),
            ("95% interval".rjust(_FIGURES), MUTED),
        )
    )
    for name, title in HEADLINES.items():
        lines.append(
            row(
                capitalised(title),
                getattr(found, name),
                found.intervals[name],
                MUTED if name == "colour_alone" else "$primary",
            )
        )
    lines.append(BLANK)
    for label, figures in found.by_class.items():
        for name in ("sensitivity", "specificity"):
            lines.append(
                row(f"{capitalised(name)}, {label}", getattr(figures, name), figures.intervals[name])
            )
    return lines


def confusion_lines(found: Validation | None, width: int) -> list[Content]:
    """The columns are numbered where their names do not fit."""
    if found is None:
        return []
    columns = list(next(iter(found.confusion.values())))
    names = min(max(map(len, [*found.confusion, "True class"])) + 4, width // 3)
    size = min(max(map(len, columns)) + 2, (width - names) // len(columns))
    numbered = any(len(name) >= size for name in found.confusion)
    heads = [str(at + 1) if numbered else name for at, name in enumerate(columns[:-1])]
    heads.append(columns[-1] if len(columns[-1]) < size else "none")
    lines = [line((fitted("True class", names).plain + "".join(head.rjust(size) for head in heads), MUTED))]
    for at, (truth, counts) in enumerate(found.confusion.items(), 1):
        cells = (
            (f"{count or '·'}".rjust(size), f"bold {GOOD}" if name == truth else WARNING if count else MUTED)
            for name, count in counts.items()
        )
        lines.append(line(fitted(f"{at} {truth}" if numbered else truth, names), *cells))
    return lines
