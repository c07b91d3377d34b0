"""The view through the microscope, and how the case is coming along."""

import time
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content

from station.bus.commands import Command
from station.bus.live import LEASE_S, LiveView
from station.errors import StationError
from station.imaging.quality import IN_FOCUS, Quality
from station.record.case_record import CaseRecord, FieldRecord
from station.support.text import capitalised, counted, scale_text
from tui.dashboard.charts import bar
from tui.dashboard.keys import key_of
from tui.dashboard.overlays import Scene
from tui.dashboard.pages.page import PicturePage
from tui.dashboard.stored_pictures import Loader
from tui.dashboard.theme import BADGE, GOOD, MUTED, WARNING, Part, fitted, joined, line, warning
from tui.dashboard.widgets.field_view import FieldView
from tui.dashboard.widgets.panel import Box, Panel
from tui.dashboard.widgets.result import ResultBox
from tui.dashboard.widgets.slide_map import SlideMap


class LivePage(PicturePage):
    TITLE = "Live"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(way, f"move('{way}')", "Move over a whole-slide file")
            for way in ("left", "right", "up", "down")
        ),
        Binding("tab", "layer", "Next layer of the map"),
        Binding("shift+tab", "map", "Next map, if there are several"),
    ]

    def compose(self) -> ComposeResult:
        self._loader = Loader()
        self._live: LiveView | None = None
        self._loaded: CaseRecord | str | None = None  # what the captured picture on screen was loaded for
        self._gauges = Panel(self._gauge_lines, id="gauges")
        self._map = SlideMap(self.session, self.controls.run, self._loader, self.graphics)
        self._map_box, self._voice = Box(self._map, id="map"), Panel(self._voice_lines, "Voice", id="voice")
        with Box(id="view") as self._box:
            yield FieldView(self.graphics)
            yield self._gauges
        with Vertical(classes="side"):
            yield ResultBox(self.session)
            yield self._map_box
            yield self._voice

    def hints(self) -> list[tuple[str, str]]:
        session, record = self.session, self.session.record
        automatic, survey = (session.value("capture", name) for name in ("automatic", "survey"))
        return [
            ("capture", "capture"),
            ("new_case", "new case"),
            *[("←↑↓→", "move")] * bool(session.value("capture", "movable")),
            ("automatic_off", "stop auto") if automatic else ("automatic_on", "auto"),
            ("survey_off", "end survey") if survey else ("survey_on", "survey"),
            ("sign", "sign"),
            *[("Tab", "layer")] * bool(record and record.layers and self._map_box.display),
            *[("worst_area", "worst area")] * bool(record and record.worst_field),
            ("objective", "objective"),
            ("listen", "listen"),
            ("+ -", "zoom"),
            ("t", "outlines"),
        ]

    def aim(self, command: Command) -> Mapping[str, Any]:
        if command.target == "object" and self._live:
            raise StationError("the captured field is not in sight: edit it on the Case page")
        return {}

    def enter(self) -> None:
        self.session.live.watcher = self._frame_came

    def leave(self) -> None:
        self.session.live.watcher = None

    def _frame_came(self, live: LiveView, rgb: np.ndarray) -> None:
        self._live, self._loaded = live, "live"
        self.field_view.show(Scene(rgb, live.width, live.height, live.outlines))
        self._map.place_view(live.place)
        self._gauges.redraw()
        self._entitle()

    def redraw(self) -> None:
        session = self.session
        gone = session.absence or session.value("capture", "camera_lost")
        if self._live and (gone or time.monotonic() - self._live.taken > LEASE_S):
            self._live = None  # a frozen picture must not pass for the view
        if self._live is None:
            self._map.place_view(None)
            self._load_chosen(session.record)
        self._show_map(session.record)
        self._entitle()
        super().redraw()

    def _show_map(self, record: CaseRecord | None) -> None:
        """A short terminal has room for the map or for what voice heard."""
        self._map_box.display = mapped = bool(record and self._map.offered(record))
        self._voice.display = not (mapped and self.screen.has_class("short"))
        self._map.redraw()
        if record and mapped:
            self._map_box.entitle(self._map.chart(record).title)

    def action_layer(self) -> None:
        self._map.next_layer()
        self.redraw()

    def action_map(self) -> None:
        self._map.next_map()
        self.redraw()

    def action_move(self, way: str) -> None:
        if self.session.value("capture", "movable"):
            self.controls.run("move", value=way)

    def _chosen(self) -> FieldRecord | None:
        """A new capture becomes the chosen field."""
        return self.session.record.chosen_field if self.session.record else None

    def _load_chosen(self, record: CaseRecord | None) -> None:
        if record is None or (field := self._chosen()) is None:
            camera = self.session.value("capture", "camera")
            self.field_view.show(
                "waiting for the camera…" if camera else "no camera: captured fields appear here"
            )
        elif record is not self._loaded:
            if not (isinstance(self._loaded, CaseRecord) and self._loaded.case.id == record.case.id):
                self.field_view.show("")
            self.session.pictures.run(
                lambda store: (record, self._loader.scene(store, record, field)), self._scene_read
            )
        self._loaded = record

    def _scene_read(self, result: tuple[CaseRecord, Scene | str]) -> None:
        if result[0] is self._loaded:
            self.field_view.show(result[1])

    def _entitle(self) -> None:
        live, field = self._live, self._chosen()
        title: list[Part] = ["View"]
        if live:
            title = [
                ("● Live", f"bold {GOOD}"),
                (" SIMULATED ", BADGE) if live.simulated else None,
                scale_text(live.mpp),
            ]
        elif field:
            title = [f"Field {field.number}, as captured", scale_text(field.mpp)]
        self._box.entitle(joined([*title, *self.field_view.remarks]))

    def _gauge_lines(self, width: int) -> list[Content]:
        record, live, field = self.session.record, self._live, self._chosen()
        quality = live.quality if live else field.quality if field else None
        room, lines = max(width - 30, 8), [fitted(self._remark(quality), width)]
        if quality:
            word, style = ("sharp", GOOD) if quality.focus >= IN_FOCUS else ("blurred", WARNING)
            lines.append(
                line(("Focus  ", MUTED), bar(quality.focus, room, style), f" {quality.focus:.2f} {word}")
            )
        if record and (assessment := record.assessment).enough:
            enough = assessment.count >= assessment.enough
            progress = bar(assessment.count / assessment.enough, room, GOOD if enough else "$primary")
            words = (
                f" {counted(assessment.count, *record.noun)} ✔"
                if enough
                else f" {assessment.count:,} of {counted(assessment.enough, *record.noun)}"
            )
            lines.append(fitted(line(("Count  ", MUTED), progress, words), width))
        return lines

    def _remark(self, quality: Quality | None) -> Content:
        """What is wrong with the picture, or else what is in it."""
        record, live, field = self.session.record, self._live, self._chosen()
        if live:
            problem, count = live.quality.problem or live.problem, live.count if live.outlines else None
        elif record and field:
            problem, count = field.left_out, field.count
        else:
            return line()
        if problem := problem or next(iter(quality.warnings if quality else ()), None):
            return warning(problem)
        found = None if count is None else f"{counted(count, *record.noun) if record else count} in view"
        return joined(
            [found, (f"{counted(len(record.fields), 'field')} captured", MUTED) if record else None]
        )

    def _voice_lines(self, width: int) -> list[Content]:
        session = self.session
        heard, said = (session.latest.get(topic) for topic in ("voice.heard", "voice.said"))
        if not (heard or said):
            detail = session.status.of("voice").detail if session.status else ""
            how = (
                f"Say “station, …” or press {key_of('listen')}" if session.value("voice", "listening") else ""
            )
            return [fitted((capitalised(detail), MUTED), width), line((how, MUTED))]
        refusal = heard.values.get("refused") if heard else None
        words = line(
            f"“{heard.text}” " if heard and heard.text else None,
            (f"✘ {refusal}", WARNING) if refusal else None,
        )
        return [
            fitted(line(("Heard ", MUTED), words), width),
            line(("Said  ", MUTED), said.text if said else None),
        ]
