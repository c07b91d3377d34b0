"""The station in a throw-away home."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from station.bus.commands import COMMAND_TIMEOUT_S
from station.errors import StationError
from station.home import Home
from station.support.text import counted
from tui.cli import case, dashboard
from tui.cli.shared import Json, Mpp, WorkflowName, open_store, progress_bars, say

if TYPE_CHECKING:
    from station.bus.client import Client
    from station.library.table import Row, Table
    from station.store.store import Store

CASE = "DEMO-1"
FIELDS_SHOWN = 4
READY_WITHIN_S = 180.0


def demo(
    folder: Annotated[
        Path | None, typer.Argument(help="Real pictures; an index.csv there is the library.")
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Print one assessed case and end.")] = False,
    workflow: WorkflowName = None,
    mpp: Mpp = None,
    as_json: Json = False,
) -> None:
    """Try the station in a throw-away home, on the simulated microscope or a folder of pictures."""
    from station.bus.messages import Request
    from station.cameras.sources import SIMULATED_MPP
    from station.casework.file_capture import send_file, wait_until_assessed
    from station.library.simulated import draw_table
    from station.workflows.registry import check_name, declaration_of

    workflow, headless = check_name(workflow or "tissue"), headless or as_json or not sys.stdout.isatty()
    library, shown = _real_pictures(folder, mpp) if folder else (None, [])
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, lambda *_: sys.exit(1))  # so that the home is removed
    with tempfile.TemporaryDirectory(prefix="station-demo-") as scratch:
        os.environ["STATION_HOME"] = scratch
        home = Home.find()
        simulated = f"source: sim\n{workflow}: {declaration_of(workflow).simulated_settings}\n"
        home.config.write_text(f"workflow: {workflow}\n{'' if folder else simulated}")
        store = open_store()
        if library := library if folder else draw_table(workflow, Path(scratch), SIMULATED_MPP):
            say(
                f"Training on {counted(len(library.rows), 'picture' if folder else 'simulated picture')}…",
                error=True,
            )
            _train(store, library, simulated=not folder)
        with _daemon(home, voice=not headless) as client:
            client.send(Request("new_case", value=CASE, patient=shown[0].patient if shown else None))
            for row in shown:
                try:
                    send_file(client, store, Request("capture", CASE, mpp=row.mpp), row.path)
                except StationError as error:
                    say(f"Skipped: {error}", error=True)
            if not folder:
                client.send(Request("automatic_on", CASE), COMMAND_TIMEOUT_S)
            if not headless:
                dashboard.dashboard()
                return
            if not folder:
                _await_suggestion(store)
                client.send(Request("automatic_off"))
            wait_until_assessed(store, CASE)
            case.show(CASE, as_json)


def _real_pictures(folder: Path, mpp: float | None) -> "tuple[Table | None, list[Row]]":
    """The library, less the patient whose first case is shown."""
    from station.imaging.decode import picture_files
    from station.library.table import Row, Table, read_table

    if not (folder / "index.csv").exists():
        if not (files := list(picture_files(folder))):
            raise StationError(f"{folder} is not a folder of pictures")
        return None, [Row(file.name, file.name, file, mpp=mpp) for file in files[:FIELDS_SHOWN]]
    try:
        table, labelled = read_table(folder, mpp=mpp), True
    except StationError as error:
        say(f"No library: {error}", error=True)
        table, labelled = read_table(folder, labelled=False, mpp=mpp), False
    shown = table.cases()[0]
    others = [
        row
        for row in table.rows
        if row not in shown and not (row.patient and row.patient == shown[0].patient)
    ]
    return Table(others, []) if labelled and others else None, shown[:FIELDS_SHOWN]


def _train(store: "Store", table: "Table", simulated: bool) -> None:
    from station.library.table_import import import_table
    from station.library.training import train
    from station.support.batch import Workers
    from station.workflows.registry import build_workflow

    workflow = build_workflow(store.settings.workflow, store.settings)
    workers = Workers(1 if simulated else None)
    with progress_bars() as show:
        import_table(store, workflow, table, workers, show)
        if simulated:
            store.references.mark_simulated()
        try:
            train(store, workflow, workers, show)
        except StationError as error:
            say(f"No model: {error}", error=True)


@contextmanager
def _daemon(home: Home, voice: bool) -> "Iterator[Client]":
    from station.bus.client import Client
    from station.support.processes import die_with_parent

    command = [sys.executable, "-P", "-m", "tui.cli", "run", *["--no-voice"] * (not voice)]
    log = home.data / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=partial(die_with_parent, os.getpid()),
        )
    try:
        client, until = Client(home, "command line"), time.monotonic() + READY_WITHIN_S
        while process.poll() is None and time.monotonic() < until:
            with suppress(StationError):
                if client.status().ready:
                    break
            time.sleep(0.1)
        else:
            raise StationError(f"the daemon did not start: {' '.join(log.read_text().splitlines()[-1:])}")
        yield client
    finally:
        process.terminate()
        process.wait()


def _await_suggestion(store: "Store", patience_s: float = 40.0) -> None:
    until = time.monotonic() + patience_s
    while store.cases.named(CASE).suggestion is None and time.monotonic() < until:
        time.sleep(0.05)
