"""`station stability`: how steadily the paper's method outlines one nucleus."""

from pathlib import Path
from typing import Annotated

import typer

from station.errors import StationError
from tui.cli.shared import Json, Mpp, Roi, read_settings, say, say_json, say_table


def stability(
    file: Annotated[Path, typer.Argument(help="A picture of a blood smear.")],
    roi: Roi = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="A PNG of outlines and variances.")
    ] = None,
    mpp: Mpp = None,
    as_json: Json = False,
) -> None:
    """Segment one leukocyte from 25 varied rectangles, and show how much its outline varies."""
    from station.imaging.decode import read_picture
    from station.imaging.encode import encode_png
    from station.imaging.region import Region
    from station.support.files import write_whole
    from station.workflows.smear.paper.stability import TRIALS, draw_stability, measure_stability
    from station.workflows.smear.settings import SmearSettings

    region, frame = Region.parse(roi) if roi else None, read_picture(file, mpp)
    if out and out.suffix.lower() != ".png":
        raise StationError(f"the picture is a PNG, so its name must end in .png, not {out.name!r}")
    if out and out.exists() and out.samefile(file):
        raise StationError("--out names the picture being read, which would be lost")
    settings = read_settings().of("smear")
    assert isinstance(settings, SmearSettings)
    result = measure_stability(frame, region, settings)
    if out:
        write_whole(out, encode_png(draw_stability(frame.rgb, result)))
    if as_json:
        say_json(
            {
                "roi": str(result.region),
                "trials": TRIALS,
                "outlines": len(result.outlines),
                "reliable_harmonics": result.reliable_harmonics,
                "harmonic_variances": result.harmonic_variances.tolist(),
                "coefficient_variances": result.coefficient_variances.tolist(),
            }
        )
        return
    say(f"{len(result.outlines)} of {TRIALS} rectangles near {result.region} gave a nucleus.")
    rows = ((harmonic, f"{variance:.4f}") for harmonic, variance in enumerate(result.harmonic_variances, 1))
    say_table([("harmonic", "variance over squared mean"), *rows])
    say(f"Reliable harmonics: {result.reliable_harmonics}.")
