"""`station stability`: how steadily the paper's method outlines one nucleus."""

import json
from pathlib import Path
from typing import Annotated

import typer

from station.errors import StationError


def stability(
    file: Annotated[Path, typer.Argument(help="A picture of a blood smear.")],
    roi: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The rectangle round the cell.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="A PNG of outlines and variances.")
    ] = None,
    mpp: Annotated[float | None, typer.Option(help="Micrometres per pixel.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Segment one leukocyte from 25 varied rectangles, and show how much its outline varies."""
    from station.home import Home
    from station.imaging.reading import read_picture
    from station.imaging.region import Region
    from station.imaging.writing import encode_png
    from station.settings import load_settings
    from station.smear.stability import TRIALS, draw_stability, measure_stability

    region, frame = Region.parse(roi) if roi else None, read_picture(file, mpp)
    if out and out.suffix.lower() != ".png":
        raise StationError(f"the picture is a PNG, so its name must end in .png, not {out.name!r}")
    if out and out.exists() and out.samefile(file):
        raise StationError("--out names the picture being read, which would be lost")
    result = measure_stability(frame, region, load_settings(Home.find().config).smear)
    if out:
        try:
            out.write_bytes(encode_png(draw_stability(frame.rgb, result)))
        except OSError as error:
            raise StationError(f"cannot write {out}: {error.strerror}") from None
    if as_json:
        report = {
            "roi": str(result.region),
            "trials": TRIALS,
            "outlines": len(result.outlines),
            "reliable_harmonics": result.reliable_harmonics,
            "harmonic_variances": result.harmonic_variances.tolist(),
            "coefficient_variances": result.coefficient_variances.tolist(),
        }
        print(json.dumps(report))
        return
    print(f"{len(result.outlines)} of {TRIALS} rectangles near {result.region} gave a nucleus.")
    print("harmonic  variance over squared mean")
    for harmonic, variance in enumerate(result.harmonic_variances, 1):
        print(f"{harmonic:8}  {variance:.4f}")
    print(f"Reliable harmonics: {result.reliable_harmonics}.")
