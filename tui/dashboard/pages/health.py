"""Each service, the queue, the camera, the microphone and the disk."""

from textual.app import ComposeResult
from textual.content import Content

from station.bus.messages import Health
from station.text import counted
from tui.dashboard.look import BAD, GOOD, MUTED, WARNING, Part, fitted, joined, line, sentence
from tui.dashboard.pages.page import Page
from tui.dashboard.widgets.panel import Panel


class HealthPage(Page):
    TITLE = "Health"
    HINTS = (("retry", "retry failed fields"), ("sleep", "stop listening"), ("wake_up", "listen again"))

    def compose(self) -> ComposeResult:
        yield Panel(self._bench, "At the bench")
        yield Panel(self._services, "Services")

    def _bench(self, width: int) -> list[Content]:
        session = self.session
        if (status := session.status) is None:
            return [line((sentence(session.absence), BAD))]
        capture, voice = status.of("capture").values, status.of("voice")
        camera = (
            joined(
                [
                    _state(not capture.get("camera_lost"), capture["camera"], f"lost: {capture['camera']}"),
                    f"objective ×{capture['objective']}" if capture.get("objective") else None,
                    "automatic capture" if capture.get("automatic") else None,
                ]
            )
            if capture.get("camera")
            else ("none", MUTED)
        )
        free = f"{_size(status.free_mb)} free"
        latency = "no field yet" if status.latency_ms is None else f"{status.latency_ms:,.0f} ms"
        rows: dict[str, Part] = {
            "Camera": camera,
            "Microphone": _state(not voice.trouble, voice.detail, voice.detail)
            if session.settings.voice.enabled and voice.detail
            else ("off", MUTED),
            "Disk": joined(
                [
                    _state(status.free_mb >= status.reserve_mb, free, f"full: {free}"),
                    (f"captures stop at {_size(status.reserve_mb)}", MUTED),
                ]
            ),
            "Queue": joined(
                [
                    f"{status.pending:,} waiting" if status.pending else "empty",
                    (f"{counted(capture['waiting'], 'picture')} waiting for a case", WARNING)
                    if capture.get("waiting")
                    else None,
                ]
            ),
            "Latency": line(latency, ("  from the last capture to its assessment", MUTED)),
            "Live analysis": line(
                f"{status.live_fps:g} frames/s", ("  runs only while someone watches", MUTED)
            ),
        }
        return [fitted(line(fitted((name, MUTED), 16), value), width) for name, value in rows.items()]

    def _services(self, width: int) -> list[Content]:
        if (status := self.session.status) is None:
            return [line(("None is running. The cases and the library can still be read.", MUTED))]
        heading = line((f"{'Service':<16}{'State':<14}{'Process':>8}{'Restarts':>10}  Detail", MUTED))
        return [heading, *(fitted(_service(service), width) for service in status.services)]


def _state(good: bool, if_good: str, if_bad: str) -> Content:
    return line(("● ", GOOD), if_good) if good else line((f"▲ {if_bad}", WARNING))


def _size(megabytes: int) -> str:
    return f"{megabytes / 1024:,.1f} GB" if megabytes >= 1024 else f"{megabytes} MB"


def _service(service: Health) -> Content:
    state = ("● ready", GOOD) if service.state == "ready" else (f"◌ {service.state}", WARNING)
    return line(
        fitted((service.name, "bold"), 16),
        fitted(state, 14),
        (f"{service.pid or '':>8}", MUTED),
        (f"{service.restarts:>10}  ", WARNING if service.restarts else MUTED),
        (f"▲ {service.detail}", WARNING) if service.trouble else service.detail,
    )
