"""The real terminal: what it can draw, and leaving when it is gone."""

import asyncio
import gc
import io
import logging
import os
import select
import signal
import sys
import termios
import threading
import tty
from contextlib import suppress

from station.home import Home
from station.settings import Settings
from tui.dashboard import sixels
from tui.dashboard.app import Dashboard
from tui.dashboard.widgets.picture import Graphics

ANSWER_WITHIN_S = 0.5
_STOP_SIGNALS = (signal.SIGHUP, signal.SIGTERM)


def run_in_terminal(home: Home, settings: Settings) -> None:
    app = Dashboard(home, settings, _find_graphics() if settings.dashboard.pictures == "auto" else None)
    gc.freeze()  # a full collection holds up a key, so they are made short and rare
    gc.set_threshold(20_000, 50, 100)
    sys.setswitchinterval(0.001)  # nor may a reading thread keep the interpreter for 5 ms
    sys.__stderr__ = _Screen(open(2, "wb", closefd=False), encoding="utf-8")  # type: ignore[misc] # noqa: SIM115
    asyncio.run(_run(app))
    if app.return_code:
        sys.exit(app.return_code)


async def _run(app: Dashboard) -> None:
    def leave(*_: object) -> None:
        app.call_later(app.exit)

    def await_hang_up() -> None:
        """No signal comes under nohup or sudo, and Textual would read the end of input for ever."""
        poller = select.poll()
        poller.register(0, select.POLLHUP)
        poller.poll()
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        leave()

    threading.Thread(target=await_hang_up, daemon=True).start()
    earlier = [signal.signal(each, leave) for each in _STOP_SIGNALS]
    try:
        await app.run_async()
    finally:
        for each, handler in zip(_STOP_SIGNALS, earlier, strict=True):
            signal.signal(each, handler)


class _Screen(io.TextIOWrapper):
    """Where Textual writes. An error would end its writing thread, which it would await for ever."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()


def _find_graphics() -> Graphics | None:
    """Importing textual-image asks the terminal, which can be done only before Textual starts."""
    logging.getLogger("textual_image").setLevel(logging.ERROR)
    from textual_image import renderable, widget

    if renderable.Image is renderable.TGPImage and _knows_placeholders():
        return Graphics(sixels.cell_size(), widget.TGPImage)
    return Graphics(sixels.cell_size()) if renderable.Image is renderable.SixelImage else None


def _knows_placeholders() -> bool:
    """Kitty before 0.28 has graphics but not the placeholders (U=1) that textual-image draws them with."""
    mode, answer = termios.tcgetattr(0), b""
    tty.setcbreak(0)
    try:
        os.write(1, b"\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24,U=1;AAAA\x1b\\")
        while not answer.endswith(b"\x1b\\") and select.select([0], [], [], ANSWER_WITHIN_S)[0]:
            if not (byte := os.read(0, 1)):
                break
            answer += byte
    finally:
        termios.tcsetattr(0, termios.TCSANOW, mode)
    return b";OK" in answer
