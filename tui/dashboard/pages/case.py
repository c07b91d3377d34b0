"""The evidence for one case, and the tools to correct it."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from station.bus.commands import Command
from station.bus.messages import Request
from station.workflows.registry import declaration_of
from tui.dashboard.pages.page import PicturePage
from tui.dashboard.stored_pictures import Loader
from tui.dashboard.theme import MUTED, joined, line, spread, tab
from tui.dashboard.widgets.case_tab import CaseTab, Hints
from tui.dashboard.widgets.comparison import Comparison
from tui.dashboard.widgets.evidence import Evidence
from tui.dashboard.widgets.fields import Fields
from tui.dashboard.widgets.gallery import Gallery
from tui.dashboard.widgets.measurements import Measurements
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.report import Report
from tui.dashboard.widgets.result import Result
from tui.dashboard.widgets.similar import ATTRIBUTE_KEYS, SimilarStrip


class CasePage(PicturePage):
    TITLE = "Case"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "next_tab(1)", "Next tab"),
        Binding("shift+tab", "next_tab(-1)", "Previous tab"),
        Binding("left", "across(-1)", "Step through objects or references"),
        Binding("right", "across(1)", "Step through objects or references"),
        Binding("up", "down(-1)", "Step through fields or rows, or scroll"),
        Binding("down", "down(1)", "Step through fields or rows, or scroll"),
        Binding("enter", "activate", "Select in the gallery; fill in the report"),
        Binding("escape", "select_none", "Select nothing"),
        Binding("asterisk", "select_class", "Select the whole class in the gallery"),
        *(
            Binding(key, f"attribute({at})", "Switch an attribute of the search")
            for at, key in enumerate(ATTRIBUTE_KEYS)
        ),
    ]

    def compose(self) -> ComposeResult:
        needs = self.session, self.controls.run, Loader(), self.graphics
        self._fields, self._gallery, self._report = Fields(*needs), Gallery(*needs), Report(*needs)
        self._comparison = Comparison(*needs)
        self._tabs: list[CaseTab] = [self._fields, self._gallery, Result(*needs), Evidence(*needs)]
        self._tabs += [self._comparison, self._report, Measurements(*needs)]
        self._wanted: CaseTab | None = None  # the tab that a person turned to
        self.tab: CaseTab = self._fields
        yield Panel(self._title_lines, id="case-tabs")
        yield from self._tabs

    def hints(self) -> Hints:
        if (record := self.session.record) is None:
            return [("new_case", "new case")]
        opening = [] if record.current else [("open_case", "open it")]
        if record.signings:
            closing = [("amend", "amend"), ("promote", "add to the library"), ("send_again", "send again")]
        else:
            closing = [
                ("sign", "sign"),
                *[("enter", each.title) for each in record.inputs[:1]],
                ("note", "note"),
            ]
        return [*opening, ("Tab", "tabs"), *self.tab.hints(record), *closing]

    def aim(self, command: Command) -> Mapping[str, Any]:
        record = self.session.record
        if command.name == "open_case" and record and not record.current:
            return {"value": record.case.name}
        return self.tab.aim(command)

    def sent(self, request: Request) -> None:
        if self.tab is self._gallery:
            self._gallery.sent(request)

    def claims(self, character: str | None) -> Callable[[], None] | None:
        return self._gallery.claims(character) if self.tab is self._gallery else None

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        """A case whose objects are to be reviewed opens on them."""
        record, offered = self.session.record, self._offered()
        usual = self._gallery if record and record.groups else self._fields
        self.tab = self._wanted if self._wanted and self._wanted in offered else usual
        for each in self._tabs:
            each.display = each is self.tab
            each.redraw()
        super().redraw()

    def _offered(self) -> list[CaseTab]:
        record = self.session.record
        return [each for each in self._tabs if record and each.offered(record)] or [self._fields]

    def _title_lines(self, width: int) -> list[Content]:
        titles = (
            tab(each.TITLE, each is self.tab, f"focused.tab({self._tabs.index(each)})")
            for each in self._offered()
        )
        remarks = self.field_view.remarks if self.tab is self._fields and self.session.record else []
        strip, end = line(*titles), joined((each, MUTED) for each in remarks if each)
        return [spread(strip, end.truncate(max(width - strip.cell_length - 1, 1), ellipsis=True), width)]

    def _act(self, action: Callable[[], None]) -> None:
        action()
        self.redraw()
        self.post_message(self.Rearranged())

    def action_tab(self, index: int) -> None:
        self._wanted = self._tabs[index]
        self.action_select_none()

    def action_next_tab(self, step: int) -> None:
        offered = self._offered()
        place = offered.index(self.tab) if self.tab in offered else 0
        self.action_tab(self._tabs.index(offered[(place + step) % len(offered)]))

    def action_down(self, steps: int) -> None:
        self._act(lambda: self.tab.step_down(steps))

    def action_across(self, steps: int) -> None:
        self._act(lambda: self.tab.step_across(steps))

    def action_zoom(self, step: int) -> None:
        self._act(lambda: self.tab.step_zoom(step))

    def action_activate(self) -> None:
        self._act(self.tab.activate)

    def action_select_none(self) -> None:
        self._act(self._gallery.cursor.selected.clear)

    def action_select_class(self) -> None:
        if self.tab is self._gallery:
            self._act(self._gallery.cursor.select_section)

    def action_classify(self, key_code: int) -> None:
        if move := self.claims(chr(key_code)):
            move()

    def action_entry(self, index: int) -> None:
        self._act(lambda: self._report.activate(index))

    def action_field(self, field_id: int) -> None:
        self.controls.run("field", field=field_id)

    def action_restore(self, field_id: int) -> None:
        self.controls.run("restore", field=field_id)

    def action_attribute(self, index: int) -> None:
        if (record := self.session.record) and index < len(
            names := declaration_of(record.case.workflow).attributes
        ):
            query = record.case.query if record.case.query.attributes else record.similar.queried
            wanted = set(query.attributes if query else ()) ^ {names[index]}
            self.controls.run("similar", value=",".join(each for each in names if each in wanted))

    def on_similar_strip_picked(self, message: SimilarStrip.Picked) -> None:
        self._comparison.place = message.neighbour
        self.action_tab(self._tabs.index(self._comparison))
