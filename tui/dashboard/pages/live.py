"""The view through the microscope, and how the case is coming along."""

import time

import numpy as np
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from station.bus.live import LEASE_S, LiveView
from station.imaging.quality import IN_FOCUS, Quality
from station.store.fields import StoredField
from station.support.text import capitalised, counted, scale_text
from tui.dashboard.case_state import Shown
from tui.dashboard.charts import bar
from tui.dashboard.keys import key_of
from tui.dashboard.overlays import Scene
from tui.dashboard.pages.page import PicturePage
from tui.dashboard.stored_pictures import Loader
from tui.dashboard.theme import BADGE, GOOD, MUTED, WARNING, Part, fitted, joined, line
from tui.dashboard.widgets.field_view import FieldView
from tui.dashboard.widgets.panel import Box, Panel
from tui.dashboard.widgets.suggestion import Suggestion


class LivePage(PicturePage):
    TITLE = "Live"

    def compose(self) -> ComposeResult:
        self._loader = Loader()
        self._live: LiveView | None = None
        self._loaded: Shown | str | None = None  # what the captured picture on screen was loaded for
        self._gauges = Panel(self._gauge_lines, id="gauges")
        with Box(id="view") as self._box:
            yield FieldView(self.graphics)
            yield self._gauges
        with Vertical(classes="side"):
            yield Suggestion(self.session)
            yield Panel(self._voice_lines, "Voice", id="voice")

    def hints(self) -> list[tuple[str, str]]:
        automatic = (
            ("automatic_off", "stop auto")
            if self.session.value("capture", "automatic")
            else ("automatic_on", "auto")
        )
        keys = [
            ("capture", "capture"),
            ("undo", "undo"),
            ("new_case", "new case"),
            automatic,
            ("sign", "sign"),
        ]
        return [*keys, ("objective", "objective"), ("listen", "listen"), ("+ -", "zoom"), ("t", "outlines")]

    def enter(self) -> None:
        self.session.live.watcher = self._frame_came

    def leave(self) -> None:
        self.session.live.watcher = None

    def _frame_came(self, live: LiveView, rgb: np.ndarray) -> None:
        self._live, self._loaded = live, "live"
        self.field_view.show(Scene(rgb, live.width, live.height, live.outlines))
        self._gauges.redraw()
        self._entitle()

    def redraw(self) -> None:
        session = self.session
        gone = session.absence or session.value("capture", "camera_lost")
        if self._live and (gone or time.monotonic() - self._live.taken > LEASE_S):
            self._live = None  # a frozen picture must not pass for the view
        if self._live is None:
            self._load_newest(session.shown)
        self._entitle()
        super().redraw()

    def _newest(self) -> StoredField | None:
        shown = self.session.shown
        return shown.view.fields[-1] if shown and shown.view.fields else None

    def _load_newest(self, shown: Shown | None) -> None:
        if shown is None or (field := self._newest()) is None:
            camera = self.session.value("capture", "camera")
            self.field_view.show(
                "waiting for the camera…" if camera else "no camera: captured fields appear here"
            )
        elif shown is not self._loaded:
            if not (isinstance(self._loaded, Shown) and self._loaded.name == shown.name):
                self.field_view.show("")
            self.session.pictures.run(
                lambda store: (shown, self._loader.scene(store, shown.view, field)), self._scene_read
            )
        self._loaded = shown

    def _scene_read(self, result: tuple[Shown, Scene | str]) -> None:
        if result[0] is self._loaded:
            self.field_view.show(result[1])

    def _entitle(self) -> None:
        live, field, zoom = self._live, self._newest(), self.field_view.zoom
        title: list[Part] = ["View"]
        if live:
            title = [
                ("● Live", f"bold {GOOD}"),
                (" SIMULATED ", BADGE) if live.simulated else None,
                scale_text(live.mpp),
            ]
        elif field:
            title = [f"Field {field.number}, as captured", scale_text(field.mpp)]
        self._box.entitle(joined([*title, f"zoom ×{zoom}" if zoom > 1 else None]))

    def _gauge_lines(self, width: int) -> list[Content]:
        shown, live, field = self.session.shown, self._live, self._newest()
        quality = live.quality if live else field.quality if field else None
        room, lines = max(width - 30, 8), [fitted(self._remark(quality), width)]
        if quality:
            word, style = ("sharp", GOOD) if quality.focus >= IN_FOCUS else ("blurred", WARNING)
            lines.append(
                line(("Focus  ", MUTED), bar(quality.focus, room, style), f" {quality.focus:.2f} {word}")
            )
        if shown and (assessment := shown.view.assessment).enough:
            enough = assessment.count >= assessment.enough
            progress = bar(assessment.count / assessment.enough, room, GOOD if enough else "$primary")
            words = (
                f" {shown.counted(assessment.count)} ✔"
                if enough
                else f" {assessment.count:,} of {shown.counted(assessment.enough)}"
            )
            lines.append(fitted(line(("Count  ", MUTED), progress, words), width))
        return lines

    def _remark(self, quality: Quality | None) -> Content:
        """What is wrong with the picture, or else what is in it."""
        shown, live, field = self.session.shown, self._live, self._newest()
        if live:
            problem, count = live.quality.problem or live.problem, live.count if live.outlines else None
        elif shown and field:
            problem, count = field.error or shown.view.tally(field).left_out, field.count
        else:
            return line()
        if problem := problem or next(iter(quality.warnings if quality else ()), None):
            return line((f"▲ {capitalised(problem)}", WARNING))
        found = None if count is None else f"{shown.counted(count) if shown else count} in view"
        return joined(
            [found, (f"{counted(len(shown.view.fields), 'field')} captured", MUTED) if shown else None]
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
