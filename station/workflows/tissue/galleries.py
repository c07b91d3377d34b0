"""The nuclei that are worth a look."""

import numpy as np

from station.workflows.assessment import Gallery
from station.workflows.tissue.nuclei_table import MITOSIS, NucleiTable

SHOWN = 10
CANDIDATES = 12  # not yet answered; more follow as these are
LEAST_CANDIDATE = 0.3
COARSEST_FOR_MITOSES_MPP = 0.8


def galleries(nuclei: NucleiTable) -> list[Gallery]:
    area, dents, unit = nuclei["area"], nuclei["concavity"], "µm²" if nuclei.mpp else "px²"
    # A failed outline is irregular too. Most of those are small, or slivers.
    sizeable = nuclei.epithelial & (nuclei["elongation"] < 2.2)
    sizeable &= area >= (np.median(area[sizeable]) if sizeable.any() else 0)
    found = [
        Gallery(
            "Largest nuclei",
            [
                nuclei.exhibit(row, f"{area[row]:.0f} {unit}")
                for row in _highest(area, nuclei.epithelial, SHOWN)
            ],
        ),
        Gallery(
            "Most irregular nuclei",
            [nuclei.exhibit(row, f"concavity {dents[row]:.1f}") for row in _highest(dents, sizeable, SHOWN)],
        ),
        _mitoses(nuclei),
    ]
    return [gallery for gallery in found if gallery.exhibits]


def _mitoses(nuclei: NucleiTable) -> Gallery:
    """Those that have been answered stay, so that an answer can be changed."""
    scores, shown = nuclei[MITOSIS], nuclei.accepted | nuclei.rejected
    if (nuclei.mpp or 0) <= COARSEST_FOR_MITOSES_MPP:
        shown[_highest(scores, ~shown & (scores >= LEAST_CANDIDATE), CANDIDATES)] = True
    exhibits = [nuclei.exhibit(row, "") for row in _highest(scores, shown, len(scores))]
    return Gallery("Possible mitoses", exhibits, MITOSIS)


def _highest(values: np.ndarray, among: np.ndarray, count: int) -> list[int]:
    rows = np.flatnonzero(among)
    return rows[np.argsort(-values[rows], kind="stable")[:count]].tolist()
