"""The evidence for one case, and the tools to correct it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from station.workflows.assessment import ATTRIBUTES
from tui.dashboard.pages.page import PicturePage
from tui.dashboard.stored_pictures import Loader
from tui.dashboard.theme import MUTED, joined, line, tab
from tui.dashboard.widgets.case_part import CasePart
from tui.dashboard.widgets.fields import Fields
from tui.dashboard.widgets.gallery import Gallery
from tui.dashboard.widgets.measurements import Measurements
from tui.dashboard.widgets.panel import Box
from tui.dashboard.widgets.similar import ATTRIBUTE_KEYS, Similar, switches_line, votes_line
from tui.dashboard.widgets.suggestion import Suggestion
from tui.dashboard.widgets.tiles import TileRow


class CasePage(PicturePage):
    TITLE = "Case"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "next_tab(1)"),
        Binding("shift+tab", "next_tab(-1)"),
        Binding("right", "screen.command('next')"),
        Binding("left", "screen.command('previous')"),
        Binding("down", "step(1)"),
        Binding("up", "step(-1)"),
        *(Binding(key, f"attribute('{name}')") for key, name in zip(ATTRIBUTE_KEYS, ATTRIBUTES, strict=True)),
    ]

    def compose(self) -> ComposeResult:
        needs = self.session, Loader(), self.graphics
        self._similar = Similar(*needs)
        self._parts: dict[str, CasePart] = {
            "Fields": Fields(*needs),
            "Cells": Gallery(*needs),
            "Measurements": Measurements(*needs),
        }
        self._tab = "Fields"
        self._main, self._below = Box(*self._parts.values(), id="evidence"), Box(self._similar, id="similar")
        self._above = Horizontal(self._main, Suggestion(self.session, classes="side"))
        yield self._above
        yield self._below

    def hints(self) -> list[tuple[str, str]]:
        shown = self.session.shown
        opening = [("open_case", "open it")] if shown and not shown.current else []
        keys = [*opening, ("tab", "tabs"), ("←→", "step")]
        if shown and shown.view.signings:
            return [*keys, ("amend", "amend"), ("promote", "add to the library"), ("delete", "delete")]
        classing = [("reclassify", "reclassify")] if "Cells" in self._tabs() else []
        keys += [
            ("exclude", "exclude"),
            *classing,
            ("undo", "undo"),
            ("sign", "sign"),
            ("include", "include"),
        ]
        return [*keys, ("click", "choose"), ("drag", "region"), ("+ -", "zoom"), ("note", "note")]

    def aim(self, command: str) -> dict[str, str]:
        shown = self.session.shown
        return {"value": shown.name} if command == "open_case" and shown and not shown.current else {}

    def _tabs(self) -> list[str]:
        """A short terminal has no room for the neighbours below, so they take a turn."""
        shown = self.session.shown
        cells = bool(shown and shown.view.assessment.objects)
        return ["Fields", *["Cells"] * cells, "Measurements", *["Similar"] * self.screen.has_class("short")]

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        shown, tabs = self.session.shown, self._tabs()
        self._tab = self._tab if self._tab in tabs else tabs[0]
        alone = self._tab == "Similar"
        self._above.display, self._below.display = not alone, alone or "Similar" not in tabs
        for name, part in self._parts.items():
            part.display = name == self._tab
            part.redraw()
        self._similar.redraw()
        strip = line(*(tab(name, name == self._tab, f"focused.tab('{name}')") for name in tabs))
        zoom = self.field_view.zoom
        self._main.entitle(strip, (f"zoom ×{zoom}", MUTED) if zoom > 1 and self._tab == "Fields" else None)
        self._below.entitle(
            joined([strip if alone else "Most similar in the library", votes_line(shown)]),
            switches_line(shown),
        )
        super().redraw()

    def action_tab(self, name: str) -> None:
        self._tab = name
        self.redraw()

    def action_next_tab(self, step: int) -> None:
        tabs = self._tabs()
        self.action_tab(tabs[(tabs.index(self._tab) + step) % len(tabs)])

    def action_step(self, step: int) -> None:
        shown = self.session.shown
        if self._tab != "Fields":
            self._parts.get(self._tab, self._similar).step(step)
        elif shown and (chosen := shown.view.chosen_field):
            fields = shown.view.fields
            self.action_field(fields[(fields.index(chosen) + step) % len(fields)].id)

    def action_field(self, field_id: int) -> None:
        self.controls.run("field", field=field_id)

    def action_attribute(self, name: str) -> None:
        if (shown := self.session.shown) and (queried := shown.view.assessment.queried):
            wanted = set(shown.view.case.query.attributes or queried.attributes) ^ {name}
            self.controls.run("similar", value=",".join(each for each in ATTRIBUTES if each in wanted))

    def on_tile_row_chosen(self, message: TileRow.Chosen) -> None:
        self.controls.run("cell", field=message.field, object=message.object_id)
