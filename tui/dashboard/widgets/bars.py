"""What is visible from every page: the case, anything amiss, the last reply, the keys and the notice."""

import time
from collections.abc import Iterator, Sequence

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content

from station import NOTICE
from station.support.text import capitalised
from tui.dashboard.keys import hints, key_of
from tui.dashboard.session import Session
from tui.dashboard.theme import BAD, BADGE, GOOD, MUTED, WARNING, Part, fitted, joined, line, spread, tab
from tui.dashboard.widgets.panel import Panel

REPLY_SHOWN_S, REFUSAL_SHOWN_S = 4.0, 10.0


def troubles(session: Session) -> Iterator[str]:
    if session.status is None:
        yield from filter(None, [session.absence])
        return
    for service in session.status.services:
        if service.state == "restarting":
            yield f"the {service.name} service is restarting"
        elif service.trouble and service.values.get("engine"):  # the advice would fill half a small screen
            devices = {"microphone": "listening", "speaker": "can_speak"}
            lost = " or ".join(device for device, working in devices.items() if not service.values[working])
            yield f"voice has no working {lost}: see Health" if lost else service.detail
        elif service.trouble:
            keys = f" ({key_of('take_waiting')} adds, {key_of('dismiss_waiting')} dismisses)"
            yield service.detail + (keys if service.values.get("waiting") else "")


class TopBars(VerticalGroup):
    def __init__(self, session: Session, titles: Sequence[str]) -> None:
        super().__init__()
        self._session, self._titles, self._page = session, titles, titles[0]
        self._alerts = Panel(self._alert_lines, id="alerts")
        self._panels = [Panel(self._tabs, id="tabs"), Panel(self._case, id="case-bar"), self._alerts]

    def compose(self) -> ComposeResult:
        yield from self._panels

    def show(self, page: str) -> None:
        self._page, self._alerts.display = page, any(troubles(self._session))
        for panel in self._panels:
            panel.redraw()

    def _tabs(self, width: int) -> list[Content]:
        tabs = (
            tab(f"{at + 1} {title}", title == self._page, f"screen.page({at})")
            for at, title in enumerate(self._titles)
        )
        session, status = self._session, self._session.status
        state = (
            ("○ stopped", BAD)
            if not status
            else ("● ready", GOOD)
            if status.ready
            else ("◌ starting", WARNING)
        )
        objective = session.value("capture", "objective")
        facts: list[Part] = [
            ("AUTO", f"bold {GOOD}") if session.value("capture", "automatic") else None,
            ("voice asleep", WARNING) if session.value("voice", "asleep") else None,
            f"×{objective}" if objective else None,
            state,
        ]
        return [spread(line(*tabs), joined(facts), width)]

    def _case(self, width: int) -> list[Content]:
        if (shown := self._session.shown) is None:
            return [line((" No case", MUTED))]
        case = shown.view.case
        facts: list[Part] = [
            (f" {case.name}", "bold"),
            (f"✔ signed {case.diagnosis}", GOOD) if case.diagnosis else ("open", MUTED),
            (case.workflow, MUTED),
            (f"patient {case.patient}", MUTED) if case.patient else None,
        ]
        badges: list[Part] = [
            None if shown.current else (" NOT AT THE MICROSCOPE ", "bold reverse"),
            (" SIMULATED ", BADGE) if case.simulated else None,
        ]
        return [spread(joined(facts), joined(badges, " "), width)]

    def _alert_lines(self, _: int) -> list[Content]:
        return [line("   ".join(f"▲ {capitalised(trouble)}" for trouble in troubles(self._session)))]


class BottomBars(VerticalGroup):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._hints: Sequence[tuple[str, str]] = ()
        self._panels = [Panel(self._reply, id="reply"), Panel(self._keys, id="hints")]

    def compose(self) -> ComposeResult:
        yield from self._panels

    def show(self, page_hints: Sequence[tuple[str, str]]) -> None:
        self._hints = page_hints
        for panel in self._panels:
            panel.redraw()

    def _reply(self, width: int) -> list[Content]:
        remark, reply = self._session.remark, line()
        if remark and time.monotonic() - remark.at < (REFUSAL_SHOWN_S if remark.refused else REPLY_SHOWN_S):
            mark, style = ("✘", f"bold {BAD}") if remark.refused else ("✔", GOOD)
            reply = line((f"{mark} {capitalised(remark.text)}", style))
        return [reply]

    def _keys(self, width: int) -> list[Content]:
        last = hints([("?", "keys")])
        keys = spread(hints(self._hints, width - last.cell_length - 2), last, width)
        return [keys, fitted((NOTICE.center(width), MUTED), width)]
