"""What each field adds to the slide's map, with no library."""

import numpy as np

from station.workflows.assessment import Layer
from station.workflows.protocol import Field
from station.workflows.tissue.features import COLUMNS
from station.workflows.tissue.figures import DEFAULT
from station.workflows.tissue.nuclei_table import NucleiTable
from station.workflows.tissue.summary import Summary

_MEDIAN_AREA = [figure[:2] for figure in DEFAULT.figures].index((COLUMNS["area"], "median"))


def layers(fields: list[Field], summary: Summary, nuclei: NucleiTable) -> list[Layer]:
    ids, rows = np.array([field.id for field in fields]), summary.gradable
    areas = dict(zip(ids[rows].tolist(), summary.figures[rows, _MEDIAN_AREA].tolist(), strict=True))
    found = [Layer("median nuclear area", "µm²" if nuclei.mpp else "px²", areas)] if areas else []
    if nuclei.accepted.any():
        counts = np.bincount(nuclei.field_rows, nuclei.accepted).tolist()
        found.append(Layer("accepted mitoses", "", dict(zip(ids.tolist(), counts, strict=True))))
    return found


def field_of_largest_nuclei(fields: list[Field], summary: Summary, enough: int) -> int | None:
    row = highest_field(summary.figures[:, _MEDIAN_AREA], summary.gradable, summary.counts >= enough)
    return None if row is None else fields[row].id


def highest_field(values: np.ndarray, among: np.ndarray, well_filled: np.ndarray) -> int | None:
    """A strip with a few nuclei has extreme values by chance, so it is chosen only for want of another."""
    rows = np.flatnonzero(among & well_filled if (among & well_filled).any() else among)
    return int(rows[values[rows].argmax()]) if len(rows) else None
