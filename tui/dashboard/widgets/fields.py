"""The chosen field beside the list of the case's fields."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size

from station.bus.commands import Command
from station.record.case_record import CaseRecord, ExhibitLine, FieldRecord, ObjectRecord
from station.store.fields import StoredField
from station.store.store import Store
from station.support.text import capitalised, local_time, scale_text
from station.workflows.registry import declaration_of
from tui.dashboard.overlays import Scene
from tui.dashboard.theme import MUTED, WARNING, classed, clickable, fitted, flowed, joined, line, warning
from tui.dashboard.widgets.case_tab import Hints, LoadingTab
from tui.dashboard.widgets.field_view import FieldView
from tui.dashboard.widgets.panel import Box, Panel
from tui.dashboard.widgets.result import ResultBox
from tui.dashboard.widgets.similar import SimilarStrip, switches_line, votes_line

NO_FIELD = "no field has been captured"
LEAST_ROWS = 3


class Fields(LoadingTab[None, Scene | str]):
    TITLE = "Fields"

    def compose(self) -> ComposeResult:
        self._view = FieldView(self.graphics)
        self._list = Panel(self._lines, id="field-list")
        self._strip = SimilarStrip(self.session, self.run, self.loader, self.graphics)
        self._below = Box(self._strip, id="similar")
        yield Vertical(self._view, self._below)
        yield Vertical(self._list, ResultBox(self.session), classes="side")

    def redraw(self) -> None:
        super().redraw()
        self._strip.redraw()
        record = self.session.record
        self._below.display = bool(record and record.library_classes) and self.screen.has_class("tall")
        if record:
            self._below.entitle(joined(["Most similar", votes_line(record)]), switches_line(record))

    def hints(self, record: CaseRecord) -> Hints:
        if record.signings:
            return [("↑↓", "field"), ("click", "choose"), ("+ -", "zoom")]
        adds = declaration_of(record.case.workflow).rectangle == "adds"
        drag = "drag", f"add a {record.noun[0]}" if adds else "confine"
        if record.case.query.object is None:
            return [
                ("↑↓", "field"),
                ("click", "choose"),
                drag,
                ("exclude_field", "exclude field"),
                ("+ -", "zoom"),
            ]
        classing = [("reclassify", "class")] if record.object_classes else []
        return [
            ("←→", "step"),
            *classing,
            ("exclude", "exclude"),
            ("include", "include"),
            drag,
            ("+ -", "zoom"),
        ]

    def aim(self, command: Command) -> Mapping[str, Any]:
        return {}

    def view(self, record: CaseRecord) -> None:
        return None

    def load(self, store: Store, record: CaseRecord, size: Size, view: None) -> Scene | str:
        return self.loader.scene(store, record, field) if (field := record.chosen_field) else NO_FIELD

    def show(self, loaded: Scene | str | None) -> None:
        self._view.show(loaded or "")
        self._list.redraw()

    def step_down(self, steps: int) -> None:
        if (record := self.session.record) and (chosen := record.chosen_field):
            fields = record.fields
            self.run("field", field=fields[(fields.index(chosen) + steps) % len(fields)].id)

    def step_across(self, steps: int) -> None:
        self.run("next" if steps > 0 else "previous")

    def step_zoom(self, steps: int) -> None:
        self._view.step_zoom(steps)

    def _lines(self, width: int) -> list[Content]:
        if (record := self.session.record) is None:
            return []
        chosen, scene = record.chosen_field, self._view.scene
        objects = scene.objects if scene and chosen and scene.field == chosen.id else None
        about = _about(record, chosen, dict(objects or {}), width) if chosen else []
        rows = [clickable(_row(record, each), f"focused.field({each.id})") for each in record.fields]
        rows += [
            clickable((f"↩ {removed_text(each)}", MUTED), f"focused.restore({each.id})")
            for each in record.removed
        ]
        taken = sum(each.cell_length // width + 1 for each in about)
        height = self.size.height // (2 if self.screen.has_class("wide") else 1)
        room = max(height - taken, LEAST_ROWS)
        first = max(min((chosen.number - 1 if chosen else 0) - room // 2, len(rows) - room), 0)
        return [*(fitted(row, width) for row in rows[first : first + room]), *about]


def removed_text(field: StoredField) -> str:
    return f"removed: {local_time(field.captured)[11:]}, {field.source}"


def object_line(record: CaseRecord, found: ObjectRecord) -> Content:
    number = next((each.number for each in record.fields if each.id == found.field), "?")
    return joined(
        [
            (f"{capitalised(record.noun[0])} {found.id} of field {number}", "bold"),
            found.caption if isinstance(found, ExhibitLine) else None,
            classed(found.type, record.colours) if found.type else None,
            found.decision,
            (found.status, WARNING) if found.status != "counted" else None,
            warning(found.review) if found.review else None,
        ]
    )


def _row(record: CaseRecord, field: FieldRecord) -> Content:
    chosen = field.id == record.chosen
    head = f"{'▶' if chosen else ' '} Field {field.number:<2} "
    label = classed(field.label, record.colours) if field.label and not record.updating else None
    return line(
        (head, "bold") if chosen else head,
        (field.summary, WARNING) if field.left_out else field.summary,
        (" ▲", WARNING) if field.flag else None,
        " ",
        label,
    )


def _about(
    record: CaseRecord, field: FieldRecord, objects: dict[int, ObjectRecord], width: int
) -> list[Content]:
    chosen = objects.get(record.case.query.object or 0)
    facts = [f"Field {field.number} of {len(record.fields)}", scale_text(field.mpp)]
    facts += [f"×{field.objective}"] * bool(field.objective)
    types = Counter(each.type for each in objects.values() if each.status == "counted")
    legend = (
        line(classed(name, record.colours), (f" {types[name]:,}", MUTED))
        for name in record.colours
        if name in types
    )
    return [
        *([object_line(record, chosen)] if chosen else []),
        joined((each, MUTED) for each in facts),
        *flowed(legend, width),
        *map(warning, filter(None, [field.left_out, field.flag])),
        *(line((capitalised(each), MUTED)) for each in field.remarks),
    ]
