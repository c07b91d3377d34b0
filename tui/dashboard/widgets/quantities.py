"""The record's quantities as tables, with as many columns as there is room for."""

from itertools import groupby

from textual.content import Content

from station.record.case_record import CaseRecord, QuantityLine
from station.support.text import capitalised
from tui.dashboard.theme import MUTED, WARNING, fitted, line, paragraphs, swatch

LEAST_TITLE, MOST_TITLE = 16, 30
_COUNT, _LIMITS, _INTERVAL = "count", "95% limits", "reference"
_OUTSIDE = {"low": "▼ ", "high": "▲ ", "": ""}


def quantity_lines(record: CaseRecord, width: int, meanings: bool) -> list[Content]:
    groups = groupby(record.quantities, lambda each: each.group)
    return paragraphs(*(_table(record, title, list(rows), width, meanings) for title, rows in groups))


def _table(
    record: CaseRecord, heading: str, rows: list[QuantityLine], width: int, meanings: bool
) -> list[Content]:
    columns = {
        _COUNT: [f"{each.count:,}" if each.of_class and each.count is not None else "" for each in rows],
        "": [_OUTSIDE[each.outside] + each.text for each in rows],
        _LIMITS: [each.limits for each in rows],
        _INTERVAL: [each.interval for each in rows],
    }
    widths = {
        name: max(map(len, [name, *cells])) + 1 + bool(name) for name, cells in columns.items() if any(cells)
    }
    for name in (_INTERVAL, _COUNT, _LIMITS):
        if width - sum(widths.values()) < LEAST_TITLE:
            widths.pop(name, None)
    titles = [line(swatch(each.of_class, record.colours), capitalised(each.title)) for each in rows]
    room = min(width - sum(widths.values()), MOST_TITLE)
    lines = _row(line((heading, MUTED)), [(name.rjust(size), MUTED) for name, size in widths.items()], room)
    for at, (row, title) in enumerate(zip(rows, titles, strict=True)):
        value_style = f"bold {WARNING}" if row.outside else "bold"
        cells = [
            (columns[name][at].rjust(size), MUTED if name else value_style) for name, size in widths.items()
        ]
        lines += _row(title, cells, room)
        if meanings and row.meaning and not row.of_class:
            lines.append(line((f"  {capitalised(row.meaning)}", f"italic {MUTED}")))
    return lines


def _row(title: Content, cells: list[tuple[str, str]], room: int) -> list[Content]:
    """A title is never cut: it takes a line of its own where it would run into the figures."""
    figures = line(*cells)
    indent = figures.cell_length - len(figures.plain.lstrip())
    if title.cell_length < room + indent:
        return [line(fitted(title, room + indent), figures[indent:])]
    return [title, line(" " * room, figures)]
