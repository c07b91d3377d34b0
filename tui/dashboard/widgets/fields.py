"""The chosen field beside the list of the case's fields."""

from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size

from station.store.fields import StoredField
from station.store.store import Store
from station.support.text import capitalised, scale_text
from tui.dashboard.case_state import Shown
from tui.dashboard.overlays import Scene
from tui.dashboard.theme import BLANK, MUTED, WARNING, Part, class_colour, clickable, fitted, joined, line
from tui.dashboard.widgets.case_part import CasePart
from tui.dashboard.widgets.field_view import FieldView
from tui.dashboard.widgets.panel import Panel

NO_FIELD = "no field has been captured"


class Fields(CasePart[Scene | str]):
    def compose(self) -> ComposeResult:
        self._view = FieldView(self.graphics)
        self._list = Panel(self._lines, id="field-list")
        yield self._view
        yield self._list

    def load(self, store: Store, shown: Shown, size: Size) -> Scene | str:
        field = shown.view.chosen_field
        return self.loader.scene(store, shown.view, field) if field else NO_FIELD

    def show(self, loaded: Scene | str | None) -> None:
        self._view.show(loaded or "")

    def _lines(self, width: int) -> list[Content]:
        shown = self.session.shown
        if shown is None or (chosen := shown.view.chosen_field) is None:
            return []
        about, fields = _about(shown, chosen), shown.view.fields
        taken = sum(each.cell_length // width + 1 for each in about)
        room = max(self._list.size.height - taken - 1, 1)
        first = max(min(fields.index(chosen) - room // 2, len(fields) - room), 0)
        rows = [
            clickable(fitted(_row(shown, field, field is chosen), width), f"focused.field({field.id})")
            for field in fields[first : first + room]
        ]
        return [*rows, *[BLANK] * (room > 1), *about]


def _row(shown: Shown, field: StoredField, chosen: bool) -> Content:
    tally = shown.view.tally(field)
    result = next((each for each in shown.view.assessment.fields if each.field == field.id), None)
    remark: Part = None
    if field.pending:
        remark = ("measuring…", MUTED)
    elif field.error or tally.left_out:
        remark = ("✘ failed" if field.error else "✘ left out", WARNING)
    elif result and result.label and not shown.view.updating:
        remark = line(
            ("▲ ", WARNING) if result.flag else None,
            (result.label, class_colour(result.label, shown.classes)),
        )
    head = (
        f"{'▶' if chosen else ' '} Field {field.number:<2} {'' if field.count is None else field.count:>4} "
    )
    return line((head, "bold") if chosen else head, remark)


def _about(shown: Shown, field: StoredField) -> list[Content]:
    view = shown.view
    tally, query = view.tally(field), view.case.query
    flags = (each.flag for each in view.assessment.fields if each.field == field.id)
    problems = dict.fromkeys([field.error or tally.left_out, *flags, *field.quality.warnings])
    facts = [
        f"field {field.number} of {len(view.fields)}",
        scale_text(field.mpp),
        f"×{field.objective}" if field.objective else "",
        f"{len(tally.excluded)} excluded" if tally.excluded else "",
        f"{len(tally.repeated)} counted before" if tally.repeated else "",
        "confined to a region" if field.region else "",
        *field.notes,
    ]
    lines = [line((f"▲ {capitalised(problem)}", WARNING)) for problem in problems if problem]
    if query.object is not None:
        labels = (
            each.label
            for each in view.assessment.objects
            if (each.field, each.object) == (field.id, query.object)
        )
        state = "excluded" if query.object in tally.excluded else next(labels, None)
        lines.append(joined([(f"{capitalised(shown.noun[0])} {query.object}", "bold"), state]))
    return [*lines, line((capitalised(" · ".join(filter(None, facts))), MUTED))]
