"""Every key passes here first: a scanner's go to a case, a pedal's to its command, a person's onward."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from textual.app import App
from textual.events import Key
from textual.widgets import Input

from station.dashboard_settings import DashboardSettings
from tui.dashboard.scanner import Run, Scanner
from tui.dashboard.shell import Shell

REPEAT_WITHIN_S = 0.7  # longer than a keyboard's wait before a held key repeats
SETTLE_S = 0.001


class Keyboard:
    def __init__(
        self, app: App, shell: Shell, settings: DashboardSettings, forward: Callable[[Key], Awaitable[None]]
    ) -> None:
        self._app, self._shell, self._forward = app, shell, forward
        self._scanner = Scanner(settings.scanner_gap_ms / 1000)
        self._pedals = {" ": "capture", settings.capture_pedal: "capture", settings.listen_pedal: "listen"}
        self._pressed_at: dict[str, float] = {}

    async def take(self, key: Key) -> None:
        await self._route(self._scanner.feed(key))
        if (due := self._scanner.due) is not None:
            # In two steps, so that a key which came in time while the interface was busy is taken first.
            later = asyncio.get_running_loop().call_later
            later(due - time.monotonic(), later, SETTLE_S, self._app.call_later, self._expire, due)

    async def _expire(self, due: float) -> None:
        if due == self._scanner.due:
            await self._route(self._scanner.release())

    async def _route(self, runs: list[Run]) -> None:
        for run in runs:
            box = self._app.focused if isinstance(self._app.focused, Input) else None
            if run.scanned and not (box and box.has_class("scannable")):
                await self._shell.scanned(run.text)
            elif run.by_hand or box:
                for key in run.keys:
                    if (box and key.is_printable) or not self._pedal(key):
                        await self._forward(key)
            else:
                self._shell.session.refuse("ignored keys too fast for a hand: a scanner must end with Enter")

    def _pedal(self, key: Key) -> bool:
        """Whether the key is a pedal's. One that is held down acts once."""
        command = self._pedals.get(key.character or key.key if key.is_printable else key.key)
        if command is None or self._app.screen is not self._shell:
            return False
        if key.time - self._pressed_at.get(command, -REPEAT_WITHIN_S) >= REPEAT_WITHIN_S:
            self._shell.controls.run(command)
        self._pressed_at[command] = key.time
        return True
