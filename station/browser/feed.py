"""The bus, as pages wait on it. Pages pull and only the newest is kept, so a stalled one costs nothing."""

import asyncio
import threading
import time
from contextlib import suppress

from station.bus.client import Client
from station.bus.live import LiveView
from station.bus.messages import Event

LIVE_WAIT_S = 1.0  # the longest that a page waits for a frame
LEASE_KEPT_S = 1.5  # after a page last asked for one
_ANNOUNCED = {"field.captured", "field.failed", "capture.changed", "library.trained", "voice.said"}


class Feed:
    """Make it on the event loop."""

    def __init__(self, client: Client) -> None:
        self._client, self._loop = client, asyncio.get_running_loop()
        self.changed = asyncio.Event()  # set and replaced at each event: take it before reading the store
        self.announcement: tuple[float, str] | None = None  # what the station last said by itself, and when
        self._view: LiveView | None = None
        self._viewed_at = 0.0
        self._viewed = asyncio.Event()
        self._wanted = threading.Event()
        self._wanted_at = 0.0
        for follow in (self._follow_events, self._follow_live):
            threading.Thread(target=follow, daemon=True).start()

    async def view_after(self, taken: float) -> LiveView | None:
        self._wanted_at = time.monotonic()
        self._wanted.set()
        if self._fresh_view(taken) is None:
            await until_set(self._viewed, LIVE_WAIT_S)
        return self._fresh_view(taken)

    def _fresh_view(self, after: float) -> LiveView | None:
        view, age_s = self._view, time.monotonic() - self._viewed_at
        return view if view and view.taken > after and age_s < LIVE_WAIT_S else None

    def _follow_events(self) -> None:
        for event in self._client.follow(idle_s=60):
            if isinstance(event, Event):
                self._loop.call_soon_threadsafe(self._hear, event)

    def _follow_live(self) -> None:
        while self._wanted.wait():
            for message in self._client.follow(live=True):
                if time.monotonic() - self._wanted_at > LEASE_KEPT_S:
                    break
                if isinstance(message, LiveView):
                    self._view, self._viewed_at = message, time.monotonic()
                    self._loop.call_soon_threadsafe(self._wake_viewers)
            self._view = None
            self._wanted.clear()

    def _hear(self, event: Event) -> None:
        if event.topic in _ANNOUNCED and event.text and not event.values.get("survey"):
            self.announcement = time.time(), event.text
        self.changed.set()
        self.changed = asyncio.Event()

    def _wake_viewers(self) -> None:
        self._viewed.set()
        self._viewed = asyncio.Event()


async def until_set(event: asyncio.Event, timeout_s: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), timeout_s)
