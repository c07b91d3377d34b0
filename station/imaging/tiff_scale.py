"""The pixel size that a TIFF states, where it can be believed."""

import re

import tifffile

# Screen and print resolutions (72 to 1200 dpi, so 353 to 21 µm) fall outside, in whatever unit they come.
BELIEVABLE_MPP = (0.01, 20.0)
COARSEST_MPP_FROM_DPI = 2.0  # flatbed scanners claim up to 9600 dpi, which is 2.6 µm

UM_PER_UNIT = {
    **dict.fromkeys(("µm", "μm", "um", "micron", "microns", "micrometer", "micrometre"), 1.0),
    **dict.fromkeys(("\\u00b5m", "&#181;m", "&#xb5;m"), 1.0),  # as ImageJ and XML escape it
    **{"pm": 1e-6, "å": 1e-4, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6},
}
UM_PER_RESOLUTION_UNIT = {2: 25_400.0, 3: 1e4, 4: 1e3, 5: 1.0}


def stated_scale(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float | None, list[str]]:
    """µm per pixel from OME, Aperio, ImageJ or the resolution tags, in that order, and any notes."""
    for across, down in (_ome(tiff, page), _aperio(page), _imagej(tiff, page), _tags(page)):
        if not BELIEVABLE_MPP[0] <= across <= BELIEVABLE_MPP[1]:
            continue
        if down and abs(down / across - 1) > 0.02:
            return None, [f"The pixels are not square ({across:.3g} × {down:.3g} µm): the scale is unknown."]
        return float(f"{across:.6g}"), []
    return None, []


def ome_attributes(tiff: tifffile.TiffFile, element: str) -> list[dict[str, str]]:
    """The attributes of each such element in the OME-XML."""
    tags = re.findall(rf"<(?:\w+:)?{element}\s([^<>]*)>", tiff.ome_metadata or "")
    return [dict(re.findall(r"""\b(\w+)=["']([^"']*)""", tag)) for tag in tags]


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return 0.0


def _ome(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float, float]:
    described = ome_attributes(tiff, "Pixels")
    pixels = next((each for each in described if each.get("SizeX") == str(page.imagewidth)), {})
    across, down = (
        _number(pixels.get(key, "")) * UM_PER_UNIT.get(pixels.get(key + "Unit", "µm").lower(), 0)
        for key in ("PhysicalSizeX", "PhysicalSizeY")
    )
    return across, down


def _aperio(page: tifffile.TiffPage) -> tuple[float, float]:
    found = page.description.startswith("Aperio") and re.search(r"\|\s*MPP\s*=\s*([\d.,]+)", page.description)
    return (_number(found[1]) if found else 0.0), 0.0


def _imagej(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float, float]:
    unit = str((tiff.imagej_metadata or {}).get("unit", "")).lower()
    return _pixel_size(page, UM_PER_UNIT.get(unit, 0))


def _tags(page: tifffile.TiffPage) -> tuple[float, float]:
    across, down = _pixel_size(page, UM_PER_RESOLUTION_UNIT.get(page.resolutionunit, 0))
    from_dpi = page.resolutionunit == tifffile.RESUNIT.INCH
    return (0.0, 0.0) if from_dpi and across > COARSEST_MPP_FROM_DPI else (across, down)


def _pixel_size(page: tifffile.TiffPage, um_per_unit: float) -> tuple[float, float]:
    resolutions = (page.tags.valueof(name, (0, 1)) for name in ("XResolution", "YResolution"))
    across, down = (um_per_unit * units / pixels if pixels else 0.0 for pixels, units in resolutions)
    return across, down
