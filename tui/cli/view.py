"""The address of the browser page."""

import time
from pathlib import Path
from typing import Annotated

import typer

from station.bus.commands import COMMAND_TIMEOUT_S
from station.errors import StationError
from tui.cli.shared import Json, connect, say, say_json


def view(
    open_it: Annotated[bool, typer.Option("--open", help="Also open it in the default browser.")] = False,
    as_json: Json = False,
) -> None:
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
    if open_it:
        _open(address.url, client.home.run / "view.html")


def _open(url: str, signpost: Path) -> None:
    """By way of a private file, since every user of this computer can read a browser's command line."""
    import webbrowser

    from station.support.files import write_whole

    write_whole(signpost, f'<!doctype html><meta http-equiv="refresh" content="0; url={url}">'.encode())
    if not webbrowser.open(signpost.as_uri()):
        raise StationError("no browser could be started here: paste the address into one")
