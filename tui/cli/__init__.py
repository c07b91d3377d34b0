"""The `station` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sqlite3
import sys
from typing import Annotated

import typer

from station import NOTICE
from station.errors import StationError
from station.support.text import printable
from tui.cli import (
    admin,
    analyze,
    bench,
    case,
    daemon,
    dashboard,
    demo,
    handoff,
    library,
    library_upkeep,
    stability,
    view,
    voice,
)

app = typer.Typer(
    help=f"A hands-free assistant beside the microscope. {NOTICE}",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    daemon.run,
    daemon.status,
    daemon.watch,
    dashboard.dashboard,
    view.view,
    bench.capture,
    bench.objective,
    bench.automatic,
    bench.waiting,
    bench.cameras,
    bench.do,
    analyze.analyze,
    stability.stability,
    case.stats,
    admin.doctor,
    admin.backup,
    admin.restore,
    admin.config,
):
    app.command()(command)
app.add_typer(case.app, name="case")
library.app.add_typer(library_upkeep.app)
app.add_typer(library.app, name="library")
app.add_typer(bench.calibrate, name="calibrate")
app.add_typer(handoff.report, name="report")
app.add_typer(handoff.app, name="handoff")
app.add_typer(voice.app, name="voice")
app.add_typer(admin.service, name="service")


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"station {version('microscope-station')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_say_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    atexit.register(gc.freeze)  # or the last collection takes a quarter of a short command's time
    os.umask(0o077)  # exports may name patients
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(app(standalone_mode=False))
    except StationError as error:
        complaint = str(error)
    except sqlite3.Error as error:
        complaint = f"the database cannot be used: {error}"
    except OSError as error:
        complaint = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except typer.Abort:
        complaint = "stopped"
    except typer.TyperException as error:
        complaint = error.format_message()
        if complaint.startswith("Usage:"):  # a group without its command
            sys.exit(complaint)
    sys.exit(printable(f"station: {complaint}"))
