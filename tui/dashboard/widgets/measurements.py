"""A histogram of each measurement over the objects that count, against each class's range."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size

from station.record.case_record import CaseRecord
from station.record.objects import FieldObjects
from station.record.wording import with_unit
from station.store.store import Store
from station.support.text import capitalised, counted, number
from station.workflows.assessment import Ranges
from station.workflows.protocol import Column
from tui.dashboard.charts import column_of, histogram, span
from tui.dashboard.theme import BLANK, MUTED, WARNING, fitted, line, spread
from tui.dashboard.widgets.case_tab import LoadingTab
from tui.dashboard.widgets.panel import Panel

CHART_WIDTH, GUTTER, BAR_ROWS = 50, 3, 3
MOST_NAME, MOST_RANGES = 12, 8


class Counted(NamedTuple):
    columns: list[Column]
    mpp: float | None  # it tells their unit
    values: np.ndarray  # (objects, columns)
    grounds: bool  # they are only those that the suggestion rests on


class Measurements(LoadingTab[int, tuple[int, list[Content]]]):
    TITLE = "Measurements"
    _page = 0
    _kept: tuple[object, Counted | None] = None, None

    def compose(self) -> ComposeResult:
        self._lines: list[Content] = []
        self._panel = Panel(lambda _: self._lines)
        yield self._panel

    def step_down(self, steps: int) -> None:
        self._page = max(self._page + steps, 0)
        self.redraw()

    def view(self, record: CaseRecord) -> int:
        return self._page

    def show(self, loaded: tuple[int, list[Content]] | None) -> None:
        last_page, self._lines = loaded or (0, [])
        self._page = min(self._page, last_page)
        self._panel.redraw()

    def load(self, store: Store, record: CaseRecord, size: Size, view: int) -> tuple[int, list[Content]]:
        """The last page's number, and this page."""
        if self._kept[0] != (key := (record.case.id, record.case.assessed)):
            found = (self.loader.objects(store, record, each) for each in record.fields if each.tally.counted)
            self._kept = key, _counted(filter(None, found))
        if (rows := self._kept[1]) is None or not rows.columns:
            return 0, [line(("Nothing is measured yet", MUTED))]
        ranges, chosen = record.assessment.ranges, self._chosen(store, record, rows)
        order = sorted(
            range(len(rows.columns)),
            key=lambda at: -_separation(ranges.get(rows.columns[at].key(rows.mpp), {})),
        )
        across = max((size.width + GUTTER) // (CHART_WIDTH + GUTTER), 1)
        width = (size.width + GUTTER) // across - GUTTER
        height = BAR_ROWS + 4 + min(max(map(len, ranges.values()), default=0), MOST_RANGES)
        at_once = across * max(size.height // height, 1)
        last_page = (len(order) - 1) // at_once
        start, lines = min(view, last_page) * at_once, []
        visible = order[start : start + at_once]
        for left in range(0, len(visible), across):
            charts = [
                _chart(record, rows.columns[at], rows.mpp, rows.values[:, at], chosen[:, at], width)
                for at in visible[left : left + across]
            ]
            for row in range(height):
                parts = (fitted(chart[row] if row < len(chart) else BLANK, width) for chart in charts)
                lines.append(line(" " * GUTTER).join(parts))
        legend = counted(len(rows.values), *record.noun) + " behind the suggestion" * rows.grounds
        legend += " · ├●┤ 10, 50, 90th centile" * bool(ranges)
        place = f"{start + 1}–{start + len(visible)} of {len(order)}"
        return last_page, [*lines[:-1], spread((legend, MUTED), (place, MUTED), size.width)]

    def _chosen(self, store: Store, record: CaseRecord, rows: Counted) -> np.ndarray:
        """One row or none."""
        found = self.loader.objects(store, record, field) if (field := record.chosen_field) else None
        if found is None or not _alike(found, rows):
            return rows.values[:0]
        return found.values[found.measurements.ids == record.case.query.object]


def _counted(fields: Iterable[FieldObjects]) -> Counted | None:
    first, values, grounds = None, [], []
    for found in fields:
        first = first or Counted(found.columns, found.field.mpp, found.values, False)
        if _alike(found, first):
            kept = np.array([each.status == "counted" for each in found.objects], bool)
            values.append(found.values[kept])
            grounds.append(np.array([each.grounds for each in found.objects], bool)[kept])
    if first is None or not len(rows := np.concatenate(values)):
        return None
    behind = np.concatenate(grounds)
    return first._replace(values=rows[behind], grounds=True) if behind.any() else first._replace(values=rows)


def _alike(found: FieldObjects, rows: Counted) -> bool:
    """Pixels are never mixed with micrometres, nor one method's columns with another's."""
    return found.columns == rows.columns and bool(found.field.mpp) == bool(rows.mpp)


def _separation(ranges: Ranges) -> float:
    """How far the classes' medians lie apart, against their widths. The most telling charts come first."""
    if not ranges:
        return -1
    lows, medians, highs = np.array(list(ranges.values())).T
    return float(np.ptp(medians) / ((highs - lows).mean() + 1e-9))


def _chart(
    record: CaseRecord, feature: Column, mpp: float | None, values: np.ndarray, chosen: np.ndarray, width: int
) -> list[Content]:
    ranges = record.assessment.ranges.get(feature.key(mpp), {})
    title, meaning = (
        (capitalised(feature.label), "bold"),
        line((capitalised(feature.meaning), f"italic {MUTED}")),
    )
    if not len(values := values[np.isfinite(values)]):
        return [line(title), meaning, line(("Not measured in this case", MUTED))]
    low, median, high = np.percentile(values, (1, 50, 99))
    ends = [low, high, *(end for each in ranges.values() for end in each)]
    axis = min(ends), max(ends)
    names = min(max(map(len, [*ranges, "this case"])), MOST_NAME) + 1
    room = max(width - names, 1)
    lines = [spread(title, line(("median ", MUTED), with_unit(median, feature.unit(mpp))), width), meaning]
    for row, marks in enumerate(histogram(values, axis, room, BAR_ROWS), 1):
        bars = line((marks, "$primary"))
        if row == 1 and len(chosen):
            at = column_of(chosen[0], axis, room)
            bars = line(bars[:at], ("▼", WARNING), bars[at + 1 :])
        name = (
            "this case" if row == BAR_ROWS else f"▼ {number(chosen[0])}" if row == 1 and len(chosen) else ""
        )
        lines.append(line(fitted((name, MUTED), names), bars))
    for label, percentiles in list(ranges.items())[:MOST_RANGES]:
        colour = record.colours.get(label, MUTED)
        lines.append(line(fitted(label, names - 1), " ", span(*percentiles, axis, room, colour)))
    return [*lines, line(" " * names, spread((number(axis[0]), MUTED), (number(axis[1]), MUTED), room))]
