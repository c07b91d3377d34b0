"""What is visible from every page: the case, anything amiss, the last reply, the keys and the notice."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content

from station import NOTICE
from station.support.text import capitalised
from tui.dashboard.keys import hint, hints, key_of
from tui.dashboard.session import Remark, Session
from tui.dashboard.theme import (
    BAD,
    BADGE,
    GOOD,
    MUTED,
    WARNING,
    Part,
    clickable,
    fitted,
    flowed,
    joined,
    line,
    spread,
    tab,
)
from tui.dashboard.widgets.panel import Panel

FLAG_ROWS = 2


def troubles(session: Session) -> Iterator[str]:
    """Those that hold up work. One can do without voice, so it has only a word in the top corner."""
    if session.status is None:
        yield from filter(None, [session.absence])
        return
    for service in session.status.services:
        if service.state == "restarting":
            yield f"the {service.name} service is restarting"
        elif service.trouble and service.name != "voice":
            pictures_wait = service.name == "capture" and bool(service.values.get("waiting"))
            yield service.detail + f" (press {key_of('take_waiting')})" * pictures_wait


def remark_line(remark: Remark) -> Content:
    mark, style = ("✘", f"bold {BAD}") if remark.refused else ("✔", GOOD)
    return line((f"{mark} {capitalised(remark.text)}", style))


def _voice_state(session: Session) -> str | None:
    if session.status and (voice := session.status.of("voice")).trouble:
        return "▲ voice" if voice.values.get("listening") else "▲ not listening"
    return "voice asleep" if session.value("voice", "asleep") else None


class TopBars(VerticalGroup):
    def __init__(self, session: Session, titles: Sequence[str]) -> None:
        super().__init__()
        self._session, self._titles, self._page = session, titles, titles[0]
        self._to_health = f"screen.page({titles.index('Health')})"
        self._alerts = Panel(self._alert_lines, id="alerts")
        self._flags = Panel(self._flag_lines, id="flags")
        self._panels = [
            Panel(self._tabs, id="tabs"),
            self._alerts,
            Panel(self._case, id="case-bar"),
            self._flags,
        ]

    def compose(self) -> ComposeResult:
        yield from self._panels

    def show(self, page: str) -> None:
        self._page, self._alerts.display = page, any(troubles(self._session))
        self._flags.display = bool(self._session.record and self._session.record.flags)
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
            ("SURVEY", f"bold {GOOD}") if session.value("capture", "survey") else None,
            clickable((voice, WARNING), self._to_health) if (voice := _voice_state(session)) else None,
            f"×{objective}" if objective else None,
            state,
        ]
        return [spread(line(*tabs), joined(facts, " "), width)]

    def _case(self, width: int) -> list[Content]:
        if (record := self._session.record) is None:
            return [line((" No case", MUTED))]
        case = record.case
        facts: list[Part] = [
            (f" {case.name}", "bold"),
            (f"✔ signed {case.diagnosis}", GOOD) if case.diagnosis else ("open", MUTED),
            (case.workflow, MUTED),
            (f"patient {case.patient}", MUTED) if case.patient else None,
        ]
        badges: list[Part] = [
            hint("note_seen", "unread dictation ") if case.dictated and case.state == "open" else None,
            None if record.current else (" NOT AT THE MICROSCOPE ", "bold reverse"),
            (" SIMULATED ", BADGE) if case.simulated else None,
        ]
        return [spread(joined(facts), joined(badges, " "), width)]

    def _flag_lines(self, width: int) -> list[Content]:
        """The most urgent come first, and the Result tab has them all."""
        flags = (
            [f"⚑ {capitalised(flag.text)}" for flag in self._session.record.flags]
            if self._session.record
            else []
        )
        for shown in range(len(flags), 0, -1):
            more = [f"and {len(flags) - shown} more"] if flags[shown:] else []
            if len(lines := flowed([*flags[:shown], *more], width)) <= FLAG_ROWS or shown == 1:
                return lines
        return []

    def _alert_lines(self, width: int) -> list[Content]:
        """One line, however many there are: the Health page has each in full."""
        alerts = [line(f"▲ {capitalised(trouble)}") for trouble in troubles(self._session)]
        if (whole := line("  ").join(alerts)).cell_length > width:
            end = " see Health"
            share = (width - len(end)) // len(alerts)
            whole = line(*(line(fitted(each, share - 1), " ") for each in alerts), end)
        return [clickable(whole, self._to_health)]


class BottomBars(VerticalGroup):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._hints: Sequence[tuple[str, str]] = ()
        self._case_in_sight = False
        self._panels = [Panel(self._reply, id="reply"), Panel(self._keys, id="hints")]

    def compose(self) -> ComposeResult:
        yield from self._panels

    def show(self, page_hints: Sequence[tuple[str, str]], case_in_sight: bool) -> None:
        self._hints, self._case_in_sight = page_hints, case_in_sight
        for panel in self._panels:
            panel.redraw()

    def _reply(self, width: int) -> list[Content]:
        """The reply whole, and in the room that it leaves what undo and redo would do."""
        remark, record = self._session.remark, self._session.record if self._case_in_sight else None
        reply = remark_line(remark) if remark and remark.fresh else line()
        offers = {"undo": record.undo, "redo": record.redo} if record else {}
        room = width - reply.cell_length - 2
        steps = hints([(name, offer.text) for name, offer in offers.items() if offer], room)
        return [spread(reply, steps, width) if steps else reply]

    def _keys(self, width: int) -> list[Content]:
        last = hints([("?", "keys")])
        keys = spread(hints(self._hints, width - last.cell_length - 2), last, width)
        return [keys, fitted((NOTICE.center(width), MUTED), width)]
