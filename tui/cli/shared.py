"""What the commands share: options, output, and the way to the store and the daemon."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from station.bus.commands import COMMAND_TIMEOUT_S, COMMANDS
from station.errors import StationError
from station.support.text import parse_mpp, printable

if TYPE_CHECKING:
    from station.bus.client import Client
    from station.settings import Settings
    from station.store.store import Store
    from station.support.batch import Progress


def _day(text: str, days_on: int = 0) -> float:
    """The moment at which that local day begins."""
    try:
        return (datetime.strptime(text.strip(), "%Y-%m-%d") + timedelta(days_on)).timestamp()
    except (ValueError, OverflowError):
        raise StationError(f"a date is YYYY-MM-DD, such as 2026-03-31, not {text[:20]!r}") from None


CaseId = Annotated[str, typer.Argument(metavar="ID")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
NewClass = Annotated[bool, typer.Option("--new-class", help="The class is meant to be a new one.")]
Since = Annotated[
    float | None, typer.Option(parser=_day, metavar="DATE", help="Started on that day or later.")
]
Until = Annotated[
    float | None,
    typer.Option(parser=lambda text: _day(text, 1), metavar="DATE", help="Started on that day or earlier."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
WorkflowName = Annotated[str | None, typer.Option("--workflow", help="tissue (the default) or smear.")]
Method = Annotated[str | None, typer.Option("--method", help="default, or paper for the published one.")]
Mpp = Annotated[
    float | None,
    typer.Option("--mpp", parser=parse_mpp, metavar="X", help="µm per pixel; outranks the file."),
]
Roi = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Only this rectangle.")]
Jobs = Annotated[int | None, typer.Option("--jobs", min=1, help="Processes; one for each core by default.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on a dask.distributed cluster.")]

STARTING_GRACE_S = 1.5


def say(line: str = "", error: bool = False) -> None:
    print(printable(line), file=sys.stderr if error else sys.stdout, flush=True)


def say_json(value: Any) -> None:
    say(json_line(value))


def json_line(value: Any) -> str:
    import json

    import msgspec

    # Through msgspec for structs, and for null in place of NaN; out as ASCII, which any terminal only shows.
    return json.dumps(msgspec.json.decode(msgspec.json.encode(value, enc_hook=float)))


def say_table(rows: Iterable[Iterable[object]], indent: str = "") -> None:
    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@contextmanager
def progress_bars() -> "Iterator[Progress]":
    """A bar for each step, on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, TaskID
    from rich.progress import Progress as Bars

    columns = *Bars.get_default_columns(), MofNCompleteColumn()
    console = Console(stderr=True, soft_wrap=True)
    with Bars(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bars:
        tasks: dict[str, TaskID] = {}

        def show(step: str, done: int, total: int) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(step)
            bars.update(tasks[step], completed=done, total=total)

        yield show


def read_settings() -> "Settings":
    from station.home import Home
    from station.settings import load_settings

    return load_settings(Home.find().config)


def open_store() -> "Store":
    from station.home import Home
    from station.store.store import Store

    return Store(Home.find(), read_settings())


def connect() -> "Client":
    """Allows for a daemon that was started an instant ago."""
    from station.bus.client import Client, NotRunning
    from station.home import Home

    home, until = Home.find(), time.monotonic() + STARTING_GRACE_S
    while not home.in_use():
        if time.monotonic() > until:
            raise NotRunning
        time.sleep(0.05)
    return Client(home, "command line")


def agreed(question: str, done: str = "done") -> bool:
    if not typer.confirm(printable(question), err=True):
        raise StationError(f"nothing was {done}")
    return True


def ask_first(name: str, yes: bool) -> None:
    """Puts the command's question to a person at a terminal. A script has said what it means."""
    if (known := COMMANDS.get(name)) and known.question and not yes and sys.stdin.isatty():
        agreed(f"{known.title}? {known.question}")


def command(name: str, as_json: bool = False, yes: bool = False, **arguments: Any) -> None:
    """Sends one command and prints its reply."""
    from station.bus.messages import Request

    ask_first(name, yes)
    for key, value in arguments.items():
        if isinstance(value, str) and not value.isprintable():
            arguments[key] = value.encode(errors="replace").decode()  # bytes that the shell could not decode
    reply = connect().send(Request(name, confirmed=True, **arguments), COMMAND_TIMEOUT_S)
    if as_json:
        say_json({"text": reply.text, "case": reply.case, "field": reply.field})
    else:
        say(reply.text)
