"""What is done at the microscope: capturing, objectives and calibration."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from station.errors import StationError
from station.support.text import printable
from tui.cli.case import sign_case
from tui.cli.shared import (
    Json,
    Mpp,
    NewClass,
    Yes,
    command,
    connect,
    open_store,
    say,
    say_json,
    say_table,
)

if TYPE_CHECKING:
    from station.store.store import Store

calibrate = typer.Typer(help="Calibrate the running camera, for each objective.", no_args_is_help=True)


def capture(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...")] = None,
    mpp: Mpp = None,
    named: Annotated[str | None, typer.Option("--case", metavar="ID", help="Not the current one.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the case is assessed.")] = False,
    as_json: Json = False,
) -> None:
    """Add the camera's field, or files, to the current case."""
    import time

    from station.bus.client import NotRunning
    from station.bus.messages import Request
    from station.casework.file_capture import capture_view, send_file, wait_until_assessed

    client, store = connect(), open_store()
    if (case := store.cases.named(named).name if named else _current_case(store)) is None:
        raise StationError("no case is open: start one with `station case new ID`")
    fields, errors = [], []
    sources: list[Path | None] = [*files] if files else [None]  # None is the camera
    for path in sources:
        request = Request("capture", case, mpp=mpp, named=bool(named), moment=time.monotonic())
        try:
            reply = send_file(client, store, request, path) if path else capture_view(client, request)
        except NotRunning as error:
            errors.append(str(error))
            break
        except StationError as error:
            errors.append(
                printable(str(error) if path is None or path.name in str(error) else f"{path}: {error}")
            )
            continue
        fields.append({"id": reply.field, "path": printable(str(path)) if path else None, "text": reply.text})
        if not as_json:
            say(reply.text)
    if wait and fields:
        wait_until_assessed(store, case)
        failed = [each for each in store.fields.of(store.cases.named(case)) if each.error]
        errors += [
            f"field {each.number}: {each.error}" for each in failed if each.id in [f["id"] for f in fields]
        ]
    if as_json and (fields or len(errors) > 1):
        say_json({"case": case, "fields": fields, "errors": errors})
    elif wait and fields:
        from tui.cli.case_text import suggestion_line

        verdict = store.cases.verdict(store.cases.named(case))
        say(suggestion_line(verdict.assessment) if verdict else "")
    for problem in errors:
        say(f"station: {problem}", error=True)
    raise typer.Exit(bool(errors))


def objective(name: Annotated[str, typer.Argument(help="Such as 40.")], as_json: Json = False) -> None:
    """Say which objective is in use, so that the next field has its scale."""
    command("objective", as_json, value=name)


def automatic(state: Literal["on", "off"], as_json: Json = False) -> None:
    """Capture whenever the stage rests on sharp, new tissue, until the case has enough."""
    command(f"automatic_{state}", as_json, case=_current_case(open_store()))


def do(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list the commands.")] = None,
    value: Annotated[str | None, typer.Argument()] = None,
    field: Annotated[int | None, typer.Option(help="A field's id, as for `restore`.")] = None,
    new_class: NewClass = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Give the current case any command that voice and keys can, such as undo."""
    from station.bus.commands import COMMANDS

    if name is None:
        say_table((each.name, (each.argument or "").upper(), each.title) for each in COMMANDS.values())
    elif name in ("delete", "amend"):
        raise StationError(f"name the case for that: `station case {name} ID`")
    elif name == "capture":
        capture(as_json=as_json)
    else:
        name, case = name.replace("-", "_"), open_store().cases.current()
        if name == "sign" and case:
            sign_case(case.name, value, "", None, False, yes, as_json)
            return
        if name in ("exclude", "include") and case and value is None and case.query.object is None:
            name += "_field"  # typed out, with nothing chosen, it can mean nothing else
        command(name, as_json, yes, case=case and case.name, value=value, field=field, new_class=new_class)


def waiting(as_json: Json = False) -> None:
    """List the watched folder's pictures that wait for `station do take_waiting NUMBER`."""
    from station.record.waiting import waiting_pictures

    store = open_store()
    pictures, count = waiting_pictures(store, 1000), store.arrivals.count_waiting()
    if as_json:
        say_json({"waiting": pictures, "count": count})
    elif pictures:
        rows = [(each.number, each.name, each.saved, each.reason) for each in pictures]
        say_table([("number", "name", "saved", "why it waits"), *rows])
        if count > len(pictures):
            say(f"and {count - len(pictures):,} older ones")
    else:
        say("No picture is waiting")


def cameras(as_json: Json = False) -> None:
    """List the local video devices."""
    from station.cameras.devices import list_devices

    devices = list_devices()
    if as_json:
        say_json({"cameras": devices})
    elif devices:
        say_table((device.source, device.name) for device in devices)
    else:
        say("No video device was found. A folder, a stream or Micro-Manager can be the source instead.")


@calibrate.command()
def scale(
    objective: Annotated[str, typer.Argument(help="Such as 40.")],
    mpp: Mpp = None,
    micrometer: Annotated[Path | None, typer.Option(help="A picture of a stage micrometer.")] = None,
    division_um: Annotated[float, typer.Option(min=0.1, help="The micrometer's smallest division.")] = 10,
    width: Annotated[int | None, typer.Option(min=1, help="Of the camera's pictures, in pixels.")] = None,
    as_json: Json = False,
) -> None:
    """Set an objective's µm per pixel: typed in, or measured from a stage micrometer."""
    if (mpp is None) == (micrometer is None):
        raise StationError("give either --mpp or --micrometer")
    if micrometer:
        from station.imaging.decode import read_picture
        from station.imaging.micrometer import measure_mpp

        rgb = read_picture(micrometer).rgb
        mpp, width = measure_mpp(rgb, division_um), rgb.shape[1]
    command("scale", as_json, value=str(mpp), objective=objective, width=width)


@calibrate.command()
def blank(
    file: Annotated[Path | None, typer.Argument()] = None, yes: Yes = False, as_json: Json = False
) -> None:
    """Take blank glass, in view or in a file, as this objective's flat field and white balance."""
    from station.imaging.decode import read_file_bytes

    picture = open_store().pictures.put(read_file_bytes(file)) if file else None
    command("blank", as_json, yes, picture=picture, value=file.name if file else None)


@calibrate.command("list")
def list_calibrations(as_json: Json = False) -> None:
    """Show each camera's and objective's calibration."""
    found = open_store().calibrations.all()
    if as_json:
        say_json({"calibrations": found})
        return
    rows = [(each.camera, each.objective, each.mpp, "yes" if each.flat_field else "no") for each in found]
    say_table([("camera", "objective", "µm/px", "blank field"), *rows])


def _current_case(store: "Store") -> str | None:
    case = store.cases.current()
    return case.name if case else None
