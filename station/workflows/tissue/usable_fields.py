"""Which of a case's fields can be summed up together, and compared with a library."""

from collections.abc import Sequence

from station.workflows.protocol import Field
from station.workflows.tissue.model import TissueModel

SCALE_TOLERANCE = 2.2  # one step of objective, as from ×20 to ×40, and no more


def usable_fields(fields: Sequence[Field]) -> tuple[list[Field], str | None, list[str]]:
    """The fields to sum up, why they must not lead to a suggestion, and warnings.

    A few faulty fields are left out. When half are faulty the others are suspect too.
    """
    faults = [field.measurements.problem for field in fields if field.measurements.problem]
    filled = [field for field in fields if len(field.measurements.ids)]
    sound = [field for field in filled if not field.measurements.problem]
    objection = faults[0] if faults and len(faults) >= len(sound) else None
    warnings = (
        [f"{len(faults)} of {len(fields)} fields left out. {faults[0]}."] if faults and not objection else []
    )
    usable = sound or filled
    scaled = [field for field in usable if field.measurements.mpp]
    if 0 < len(scaled) < len(usable):
        return (
            scaled,
            objection or "Some fields have a scale and some have none, so their sizes do not match",
            warnings,
        )
    return usable, objection, warnings


def scale_mismatch(fields: Sequence[Field], model: TissueModel) -> str | None:
    scales = [field.measurements.mpp for field in fields if field.measurements.mpp]
    if model.mpp_range is None:
        return (
            "The scale does not match: the library's is unknown, so its sizes are in pixels"
            if scales
            else None
        )
    if not scales:
        return "The scale does not match: this case's is unknown, and the library's sizes are in micrometres"
    finest, coarsest = model.mpp_range
    for mpp in scales:
        if not finest / SCALE_TOLERANCE <= mpp <= coarsest * SCALE_TOLERANCE:
            library = f"{finest:.3g}" if finest == coarsest else f"{finest:.3g} to {coarsest:.3g}"
            return f"The scale does not match: {mpp:.3g} µm per pixel here, {library} in the library"
    return None
