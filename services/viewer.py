"""Serves the browser page. Until someone opens it, this is a listening socket and a pulse."""

import select
import socket
import time

from services.pulse import TICK_S, Handover, Pulse
from station.browser.address import Address, listen
from station.errors import StationError

LOADING_BUDGET_S = 60.0


def _listen_when_free(handover: Handover, pulse: Pulse) -> tuple[socket.socket, Address]:
    while True:
        try:
            return listen(handover.home, handover.settings.viewer.port)
        except StationError as error:
            pulse.report(str(error), trouble=True)
            time.sleep(TICK_S)


def main() -> None:
    handover = Handover.receive()
    pulse = Pulse(handover.pulse_descriptor)
    listener, address = _listen_when_free(handover, pulse)

    def beat() -> None:
        pulse.report(f"on port {address.port}", port=address.port)

    beat()
    while not select.select([listener], [], [], TICK_S)[0]:
        beat()
    with pulse.job("loading", LOADING_BUDGET_S):
        from station.browser.server import serve
    serve(handover.home, handover.settings, listener, address, beat)


if __name__ == "__main__":
    main()
