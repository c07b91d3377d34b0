"""The dashboard in this process, against a real home."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import _character_to_key

from station.settings import load_settings
from tui.dashboard.app import Dashboard

BY_HAND_S = 0.2


class Driver:
    """Keys are stamped with their times, so that a busy machine cannot turn a hand into a scanner."""

    def __init__(self, pilot):
        self.pilot, self.app, self.shell = pilot, pilot.app, pilot.app.shell

    @property
    def lines(self):
        strips = self.app.screen._compositor.render_strips()
        return [strip.text for strip in strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    async def until(self, condition):
        end = time.monotonic() + 30
        while not (value := condition()):
            assert time.monotonic() < end, self.text
            await asyncio.sleep(0.1)
        return value

    async def sees(self, *texts):
        """A sentence is found even where it wraps."""

        def shown():
            screen = self.text
            prose = " ".join(screen.replace("│", " ").split())
            return all(text in screen or text in prose for text in texts)

        await self.until(shown)

    async def loses(self, text):
        await self.until(lambda: text not in self.text)

    async def press(self, *keys, gap_s=BY_HAND_S):
        """Characters or key names, all at once and stamped `gap_s` apart."""
        start = time.monotonic() - gap_s * (len(keys) - 1)
        for at, name in enumerate(keys):
            key = Key(_character_to_key(name), name) if len(name) == 1 else Key(name, None)
            key.time = start + at * gap_s
            self.app.post_message(key)
        await asyncio.sleep(BY_HAND_S)

    async def scan(self, barcode, gap_s=0.008):
        await asyncio.sleep(BY_HAND_S + gap_s * len(barcode))  # its first keys are stamped in the past
        await self.press(*barcode, "enter", gap_s=gap_s)

    async def turn_to(self, tab):
        """A tab of the Case page."""
        await self.press("2")
        await self.until(lambda: "[2 Case]" in self.text and "Measurements" in self.text)
        row = next(at for at, line in enumerate(self.lines) if "Measurements" in line)
        await self.pilot.click(offset=(self.lines[row].index(tab), row))
        await self.sees(f"[{tab}]")

    async def click_on(self, text, times=1):
        await self.sees(text)
        row = next(at for at, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(self.lines[row].index(text), row), times=times)


@asynccontextmanager
async def dashboard(station, size=(120, 36), graphics=None):
    app = Dashboard(station.home, load_settings(station.home.config), graphics)
    async with app.run_test(size=size) as pilot:
        yield Driver(pilot)
