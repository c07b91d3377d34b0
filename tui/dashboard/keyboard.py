"""Every key passes here first: a scanner's open a case, and a person's run a command or go onward."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from textual.app import App
from textual.events import Key
from textual.widgets import Input

from station.settings import DashboardSettings
from tui.dashboard.keys import COMMAND_BY_CHARACTER
from tui.dashboard.scanner import Effect, Run, Scanner
from tui.dashboard.shell import Shell

REPEAT_WITHIN_S = 0.7  # longer than a keyboard's wait before a held key repeats
SETTLE_S = 0.001
PIECES = "those keys came like a scan in pieces, or without its Enter: nothing was done, so scan again"
QUESTION_WITHIN_S = 2.0
LOOKING_KEYS = frozenset("12345+=-[]? ")  # and the space, which must capture the view of that moment
# Textual's names for F13 and above, as xterm sends them and as a VT220 does.
_ALIASES = {f"shift+f{number}": f"f{number + 12}" for number in range(1, 13)}
_ALIASES |= {chr(code): f"f{number}" for number, code in enumerate((25, 26, 28, 29, 31), 13)}


class Keyboard:
    def __init__(
        self, app: App, shell: Shell, settings: DashboardSettings, forward: Callable[[Key], Awaitable[None]]
    ) -> None:
        self._app, self._shell, self._forward = app, shell, forward
        self._scanner = Scanner(settings.scanner_gap_ms / 1000)
        pedals = {" ": "capture", settings.capture_pedal: "capture", settings.listen_pedal: "listen"}
        self._pedals = pedals | {alias: pedals[key] for alias, key in _ALIASES.items() if key in pedals}
        self._pressed_at: dict[str, float] = {}

    async def take(self, key: Key) -> None:
        await self._route(self._scanner.ended_before(key))
        await self._route(self._scanner.feed(key, await self._effect(key)))
        if (due := self._scanner.due) is not None:
            # In two steps, so that a key which came in time while the interface was busy is taken first.
            later = asyncio.get_running_loop().call_later
            later(due - time.monotonic(), later, SETTLE_S, self._app.call_later, self._expire, due)

    async def _effect(self, key: Key) -> Effect:
        if await self._focused_box():
            return Effect.TYPES
        on_page = self._app.screen is self._shell and not self._shell.page.claims(key.character)
        return Effect.LOOKS if on_page and key.character in LOOKING_KEYS else Effect.ACTS

    async def _expire(self, due: float) -> None:
        if due == self._scanner.due:
            await self._route(self._scanner.release())

    async def _route(self, runs: list[Run]) -> None:
        for run in runs:
            box = await self._focused_box()
            if run.scanned and not (box and box.has_class("scannable")):
                await self._shell.scanned(run.text)
            elif run.by_hand or box:
                for key in run.keys:
                    await self._press(key)
            else:
                self._shell.session.refuse(PIECES)

    async def _press(self, key: Key) -> None:
        name = key.character or "" if key.is_printable else key.key
        typing = await self._focused_box() and key.is_printable
        command = self._pedals.get(name) or COMMAND_BY_CHARACTER.get(name)
        on_page = not typing and self._app.screen is self._shell
        if on_page and name not in self._pedals and (action := self._shell.page.claims(name)):
            action()
            return
        if command is None or not on_page:
            await self._forward(key)
            return
        if name not in self._pedals or key.time - self._pressed_at.get(name, 0) >= REPEAT_WITHIN_S:
            self._shell.controls.run(command)  # a pedal that is held down acts once
        self._pressed_at[name] = key.time

    async def _focused_box(self) -> Input | None:
        """Waits for a question that is on its way, so that what is typed ahead goes into it."""
        app, until = self._app, time.monotonic() + QUESTION_WITHIN_S
        while self._shell.controls.asking and time.monotonic() < until:
            if app.screen is not self._shell and app.screen.is_mounted:
                break
            await asyncio.sleep(SETTLE_S)
        return app.focused if isinstance(app.focused, Input) else None
