"""Checks the stated scale against the lymphocytes, whose size hardly differs between people."""

from collections.abc import Sequence

import numpy as np

from station.workflows.protocol import Field
from station.workflows.tissue.features import COLUMNS

USUAL_UM2 = 20.0  # the median area of a lymphocyte's nucleus in a section, as the station outlines it
SMALLEST_UM2, LARGEST_UM2 = 12.0, 32.0
MOST_AGAINST_LIBRARY = 1.5
FEWEST = 15
_SURE = 0.7


def lymphocyte_area(fields: Sequence[Field]) -> float | None:
    """The median over nuclei that look like lymphocytes at whatever size; None if they are too few."""
    tables = (field.measurements.values for field in fields if field.measurements.mpp)
    areas = [each[each[:, COLUMNS["lymphocyte_likeness"]] > _SURE, COLUMNS["area"]] for each in tables]
    return float(np.median(np.concatenate(areas))) if sum(map(len, areas)) >= FEWEST else None


def scale_objection(area: float | None) -> str | None:
    if area is None or SMALLEST_UM2 <= area <= LARGEST_UM2:
        return None
    return (
        f"The scale looks wrong: lymphocytes measure {area:.0f} µm² here and about {USUAL_UM2:.0f} in "
        "any section; check the objective and its calibration"
    )


def library_objection(area: float | None, in_library: float | None) -> str | None:
    """Within one laboratory lymphocytes vary less, so a smaller error shows."""
    if not (area and in_library) or 1 / MOST_AGAINST_LIBRARY <= area / in_library <= MOST_AGAINST_LIBRARY:
        return None
    return (
        f"The scale does not match: lymphocytes measure {area:.0f} µm² here and {in_library:.0f} in the "
        "library; check the objective and its calibration"
    )
