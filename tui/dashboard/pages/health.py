"""Each service, the queue, the camera, the microphone and the disk."""

import textwrap
from collections.abc import Iterator

from textual.app import ComposeResult
from textual.content import Content

from station.bus.commands import COMMANDS
from station.bus.messages import Health, Status
from station.support.text import capitalised, counted, local_time
from tui.dashboard.keys import hint, key_of
from tui.dashboard.pages.page import ScrollingPage
from tui.dashboard.theme import BAD, GOOD, MUTED, WARNING, Part, fitted, joined, line
from tui.dashboard.widgets.bars import remark_line
from tui.dashboard.widgets.panel import Panel

_HEADING = f"{'Service':<15}{'State':<13}{'Process':>8}{'Restarts':>10}  "


class HealthPage(ScrollingPage):
    TITLE = "Health"
    HINTS = (
        ("retry", "retry failed fields"),
        ("take_waiting", "waiting pictures"),
        ("sleep", "stop listening"),
        ("wake_up", "listen again"),
    )

    def compose(self) -> ComposeResult:
        yield Panel(self._bench, "At the bench")
        yield Panel(self._services, "Services")
        yield Panel(self._remarks, "Replies and refusals, newest first")

    def _remarks(self, _: int) -> list[Content]:
        return [
            line((f"{local_time(each.at)[11:]}  ", MUTED), remark_line(each))
            for each in reversed(self.session.remarks)
        ]

    def _bench(self, width: int) -> list[Content]:
        if (status := self.session.status) is None:
            return [line((capitalised(self.session.absence), BAD))]
        latency = "no field yet" if status.latency_ms is None else f"{status.latency_ms:,.0f} ms"
        rows: dict[str, Part] = {
            "Camera": _camera(status.of("capture")),
            "Microphone": _microphone(status.of("voice")),
            "Disk": _disk(status),
            "Queue": _queue(status),
            "Latency": joined([latency, ("from the last capture to its assessment", MUTED)]),
            "Live analysis": joined([f"{status.live_fps:g} frames/s", ("only while someone watches", MUTED)]),
        }
        return [fitted(line(fitted((name, MUTED), 15), value), width) for name, value in rows.items()]

    def _services(self, width: int) -> list[Content]:
        if (status := self.session.status) is None:
            return [line(("None is running. The cases and the library can still be read.", MUTED))]
        rows = (each for service in status.services for each in _service(service, width))
        return [line((f"{_HEADING}Detail", MUTED)), *rows]


def _state(good: bool, words: str, fault: str) -> Content:
    return line(("● ", GOOD), words) if good else line((f"▲ {fault}: {words}", WARNING))


def _camera(capture: Health) -> Part:
    if not (name := capture.values.get("camera")):
        return "none", MUTED
    objective = capture.values["objective"]
    return joined(
        [
            _state(not capture.values["camera_lost"], name, "lost"),
            f"objective ×{objective}" if objective else None,
            "automatic capture" if capture.values["automatic"] else None,
        ]
    )


def _microphone(voice: Health) -> Part:
    if "listening" not in voice.values:
        return voice.detail, MUTED
    if not voice.values["listening"]:
        return "▲ not listening: see voice, below", WARNING
    return line(("● ", GOOD), "asleep" if voice.values.get("asleep") else "listening")


def _disk(status: Status) -> Part:
    free = _state(status.free_mb >= status.reserve_mb, f"{_size(status.free_mb)} free", "full")
    return joined([free, (f"captures stop at {_size(status.reserve_mb)}", MUTED)])


def _size(megabytes: int) -> str:
    return f"{megabytes / 1024:,.1f} GB" if megabytes >= 1024 else f"{megabytes} MB"


def _queue(status: Status) -> Part:
    waiting = status.of("capture").values.get("waiting")
    unclaimed = (f"▲ {counted(waiting, 'picture')} waiting for a case", WARNING) if waiting else None
    return joined([f"{status.pending:,} to do" if status.pending else "empty", unclaimed])


def _service(service: Health, width: int) -> Iterator[Content]:
    """A fault is told in full, on lines of its own."""
    row = line(
        fitted((service.name, "bold"), 15),
        fitted(("● ready", GOOD) if service.state == "ready" else (f"◌ {service.state}", WARNING), 13),
        (f"{service.pid or '':>8}", MUTED),
        (f"{service.restarts:>10}  ", WARNING if service.restarts else MUTED),
        None if service.trouble else service.detail,
    )
    yield fitted(row, width)
    if service.trouble:
        for part in textwrap.wrap(
            service.detail, max(width, 20), initial_indent="  ▲ ", subsequent_indent="    "
        ):
            yield line((part, WARNING))
        if service.name == COMMANDS["send_again"].owner:
            yield line("    ", hint(key_of("send_again"), "on a signed case sends it again"))
