"""Administration: configuration, health checks, backups and the systemd service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from station.errors import StationError
from station.home import Home
from station.support.text import counted
from tui.cli.shared import Json, open_store, progress_bars, say, say_json

if TYPE_CHECKING:
    from station.upkeep.snapshots import Outcome

service = typer.Typer(help="Run the station under systemd.", no_args_is_help=True)
BackupFolder = Annotated[
    Path, typer.Argument(metavar="PATH", help="The backup's folder; a network share will do.")
]
System = Annotated[
    bool, typer.Option("--system", help="A system unit, for a station without voice. Needs root.")
]


def config(as_json: Json = False) -> None:
    """Print where the configuration is, after writing the commented defaults there if there is none."""
    from station import shipped

    home = Home.find()
    home.create()
    if not home.config.exists():
        home.config.write_bytes((shipped.CONFIG / "default.yaml").read_bytes())
    if as_json:
        say_json({"path": str(home.config)})
    else:
        say(str(home.config))


def doctor(as_json: Json = False) -> None:
    """Check everything that the station needs, with the remedy for each failure."""
    from station.upkeep.doctor import Doctor

    findings = []
    for finding in Doctor(Home.find()).examine():
        findings.append(finding)
        if not as_json:
            say(f"{finding.state.replace('failed', 'FAILED'):8}{finding.check}: {finding.text}")
    if as_json:
        say_json({"checks": findings})
    if failed := [finding.check for finding in findings if finding.state == "failed"]:
        raise StationError(f"failed: {', '.join(failed)}")


def backup(
    folder: BackupFolder,
    keep: Annotated[int | None, typer.Option(min=1, help="Snapshots to keep; seven by default.")] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Start a backup where a share seems not to be mounted.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Back up database, models, pictures and configuration while the station runs."""
    from station.upkeep.backup import SNAPSHOTS_KEPT, back_up

    with progress_bars() as show:
        outcome = back_up(open_store(), folder, show, keep or SNAPSHOTS_KEPT, new)
    _report(
        outcome,
        f"Backed up as {outcome.snapshot}: {outcome.copied:,} new of {counted(outcome.pictures, 'picture')}",
        as_json,
    )


def restore(
    folder: BackupFolder,
    snapshot: Annotated[
        str | None, typer.Option(help="A name in PATH/snapshots; the newest by default.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Set the present station aside first.")] = False,
    skip_damaged: Annotated[
        bool, typer.Option("--skip-damaged", help="Go on without damaged pictures.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Restore a backup, verifying every hash. The daemon must be stopped."""
    from station.upkeep.restore import restore as restore_into

    with progress_bars() as show:
        outcome, aside = restore_into(Home.find(), folder, show, snapshot, replace, skip_damaged)
    summary = f"Restored {outcome.snapshot} with {counted(outcome.pictures, 'picture')}"
    _report(
        outcome,
        summary + (f"; what was here is in {aside}: delete that once you are sure" if aside else ""),
        as_json,
    )


def _report(outcome: "Outcome", summary: str, as_json: bool) -> None:
    if as_json:
        say_json(outcome)
    else:
        say(summary)
    if outcome.damaged:
        raise StationError(
            f"{counted(len(outcome.damaged), 'picture')} had to be left out: {outcome.damaged[0]}"
        )


@service.command()
def install(
    system: System = False,
    backup_to: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Also back up there every day.")
    ] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Print the units and change nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Write, enable and start a user unit, which is the kind that reaches the microphone."""
    from station.upkeep.units import SERVICE, Units

    units = Units(system)
    if only_print:
        print("\n".join(units.render(backup_to).values()), end="")
        return
    started = units.install(backup_to)
    if as_json:
        say_json({"unit": str(units.folder / SERVICE), "started": started})
        return
    say(f"Wrote and enabled {units.folder / SERVICE}.")
    say(
        "The station is running."
        if started
        else "systemd could not be reached, so the station is not running yet."
    )
    if not system:
        say("A user unit stops at logout, unless the user lingers; then it also starts at boot:")
        say(f"  loginctl enable-linger {units.user}")


@service.command()
def uninstall(system: System = False) -> None:
    """Stop and remove the units. Cases, library and configuration stay."""
    from station.upkeep.units import Units

    say(f"Removed {', '.join(Units(system).uninstall())}")
