"""Running the daemon and looking at it."""

import time
from typing import Annotated

import typer

from station.errors import StationError
from tui.cli.shared import Json, connect, read_settings, say, say_json, say_table

SOURCE_HELP = "sim, none, a folder, a device number, a video file or URL, or a Micro-Manager .cfg."


def run(
    source: Annotated[str | None, typer.Option(help=SOURCE_HELP)] = None,
    no_voice: Annotated[bool, typer.Option("--no-voice", help="Neither listen nor speak.")] = False,
) -> None:
    """Run the daemon."""
    from station.home import Home

    home = Home.find()
    with home.exclusive():
        import msgspec

        from services.supervisor import Supervisor

        settings = read_settings()
        source = source or settings.source
        if source != "none":
            from station.cameras.sources import check_source

            check_source(source)
        voice = msgspec.structs.replace(settings.voice, enabled=settings.voice.enabled and not no_voice)
        Supervisor(home, msgspec.structs.replace(settings, source=source, voice=voice)).run()


def status(as_json: Json = False) -> None:
    """Show each service's health. Exits 0 once all are ready."""
    found = connect().status(timeout_s=5)
    if as_json:
        say_json(found)
    else:
        say_table(
            (each.name, each.pid, each.state, "! " * each.trouble + each.detail) for each in found.services
        )
        say(f"pending {found.pending}, live {found.live_fps:g} frames/s, {found.free_mb:,} MB free")
    if not found.ready:
        raise StationError(
            f"not ready: {', '.join(each.name for each in found.services if each.state != 'ready')}"
        )


def watch(as_json: Json = False) -> None:
    """Follow the bus as a viewer does: events, and live frames."""
    from station.bus.messages import Event

    for message in connect().follow(live=True):
        if message is None:
            continue
        if not isinstance(message, Event):
            age_ms = round((time.monotonic() - message.taken) * 1000)
            values = {"count": message.count, "focus": round(message.quality.focus, 2), "age_ms": age_ms}
            message = Event("live.frame", values=values)
        if as_json:
            say_json(message)
        else:
            details = [
                message.case,
                message.text,
                *(f"{name}={value}" for name, value in message.values.items()),
            ]
            say("  ".join([message.topic, *filter(None, details)]))
