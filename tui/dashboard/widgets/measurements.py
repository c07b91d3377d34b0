"""A histogram of each measurement over the objects that count, against each class's range."""

import numpy as np
from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size

from station.store.store import Store
from station.support.text import capitalised, number
from station.workflows.assessment import Ranges
from station.workflows.protocol import Column
from tui.dashboard.case_state import Shown
from tui.dashboard.charts import column_of, histogram, span
from tui.dashboard.theme import BLANK, MUTED, WARNING, class_colour, fitted, line, spread
from tui.dashboard.widgets.case_part import CasePart
from tui.dashboard.widgets.panel import Panel

CHART_WIDTH, GUTTER, BAR_ROWS = 35, 3, 3
MOST_NAME = 12


class Measurements(CasePart[tuple[int, list[Content]]]):
    def compose(self) -> ComposeResult:
        self._lines: list[Content] = []
        self._panel = Panel(lambda _: self._lines)
        yield self._panel

    def show(self, loaded: tuple[int, list[Content]] | None) -> None:
        self.first, self._lines = loaded or (0, [])
        self._panel.redraw()

    def load(self, store: Store, shown: Shown, size: Size) -> tuple[int, list[Content]]:
        values, chosen, mpp = self._counted(store, shown)
        if not len(values):
            return 0, [line(("Nothing is measured yet", MUTED))]
        ranges = shown.view.assessment.ranges
        columns = [column for column, feature in enumerate(shown.features) if feature.shown]
        columns.sort(key=lambda column: -_separation(ranges.get(shown.features[column].key(mpp), {})))
        across = max((size.width + GUTTER) // (CHART_WIDTH + GUTTER), 1)
        width = (size.width + GUTTER) // across - GUTTER
        height = BAR_ROWS + 3 + max(map(len, ranges.values()), default=0)
        down = max(size.height // height, 1)
        first = min(self.first, (len(columns) - 1) // (across * down))
        start, lines = first * across * down, []
        visible = columns[start : start + across * down]
        for left in range(0, len(visible), across):
            charts = [
                _chart(shown, shown.features[column], mpp, values[:, column], chosen[:, column], width)
                for column in visible[left : left + across]
            ]
            for row in range(height):
                parts = (fitted(chart[row] if row < len(chart) else BLANK, width) for chart in charts)
                lines.append(line(" " * GUTTER).join(parts))
        legend = "├●┤ 10, 50, 90th centile" if ranges else ""
        place = f"↑↓ {start + 1}–{start + len(visible)} of {len(columns)}"
        return first, [*lines[:-1], spread((legend, MUTED), (place, MUTED), size.width)]

    def _counted(self, store: Store, shown: Shown) -> tuple[np.ndarray, np.ndarray, float | None]:
        """The rows that count, the chosen object's if any, and a scale that tells their unit."""
        view, query, none = shown.view, shown.view.case.query, np.empty((0, len(shown.features)))
        fields = [field for field in view.fields if view.tally(field).counted]
        mpp = next((field.mpp for field in fields if field.mpp), None)
        counted, chosen = [none], none
        for field in fields:
            measured, tally = self.loader.measurements(store, field), view.tally(field)
            # Pixels are never mixed with micrometres, nor another method's columns with this one's.
            if measured and bool(field.mpp) == bool(mpp) and measured.values.shape[1] == len(shown.features):
                counted.append(measured.values[~np.isin(measured.ids, tally.excluded + tally.repeated)])
                if field.id == query.field:
                    chosen = measured.values[measured.ids == query.object]
        return np.concatenate(counted), chosen, mpp


def _separation(ranges: Ranges) -> float:
    """How far the classes' medians lie apart, against their widths. The most telling charts come first."""
    if not ranges:
        return -1
    lows, medians, highs = np.array(list(ranges.values())).T
    return float(np.ptp(medians) / ((highs - lows).mean() + 1e-9))


def _chart(
    shown: Shown, feature: Column, mpp: float | None, values: np.ndarray, chosen: np.ndarray, width: int
) -> list[Content]:
    ranges = shown.view.assessment.ranges.get(feature.key(mpp), {})
    low, median, high = np.nanpercentile(values, (1, 50, 99))
    ends = [low, high, *(end for each in ranges.values() for end in each)]
    axis = min(ends), max(ends)
    names = min(max(map(len, [*ranges, "this case"])), MOST_NAME) + 1
    room = max(width - names, 1)
    title = (capitalised(feature.name.replace("_", " ")), "bold")
    lines = [spread(title, line(("median ", MUTED), f"{number(median)} {feature.unit(mpp)}".strip()), width)]
    for row, marks in enumerate(histogram(values, axis, room, BAR_ROWS), 1):
        bars = line((marks, "$primary"))
        if row == 1 and len(chosen):
            at = column_of(chosen[0], axis, room)
            bars = line(bars[:at], ("▼", WARNING), bars[at + 1 :])
        name = (
            "this case" if row == BAR_ROWS else f"▼ {number(chosen[0])}" if row == 1 and len(chosen) else ""
        )
        lines.append(line(fitted((name, MUTED), names), bars))
    for label, percentiles in ranges.items():
        colour = class_colour(label, shown.classes)
        lines.append(line(fitted((label, colour), names - 1), " ", span(*percentiles, axis, room, colour)))
    return [*lines, line(" " * names, spread((number(axis[0]), MUTED), (number(axis[1]), MUTED), room))]
