"""The address of the browser page."""

import time

from station.bus.commands import COMMAND_TIMEOUT_S
from station.errors import StationError
from tui.cli.shared import Json, connect, say, say_json


def view(as_json: Json = False) -> None:
    """Print the address of the browser page, with its token."""
    from station.browser.address import read_address

    client, until = connect(), time.monotonic() + COMMAND_TIMEOUT_S
    while (viewer := client.status(COMMAND_TIMEOUT_S).of("viewer")).state != "ready":
        if time.monotonic() > until:
            raise StationError(f"the viewer is still {viewer.state}: see `station status`")
        time.sleep(0.05)
    if viewer.trouble:
        raise StationError(f"the page cannot be served: {viewer.detail}")
    if (address := read_address(client.home)) is None:
        raise StationError("the page's token was deleted: restart the station")
    if as_json:
        say_json({"url": address.url})
    else:
        say(address.url)
