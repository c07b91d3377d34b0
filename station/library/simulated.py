"""A library drawn by the simulator, for demonstrations."""

import math
from pathlib import Path

from station.imaging.encode import LOSSLESS_SUFFIX, encode_lossless
from station.library.table import Row, Table
from station.workflows.registry import build_slide

PATIENTS_PER_CLASS = 6
SIZE = 512, 384  # at the slide's own scale


def draw_table(workflow: str, folder: Path, coarsest_mpp: float = math.inf) -> Table:
    """One field of each of a few drawn patients of every class, written into `folder`."""
    rows: list[Row] = []
    for label in build_slide(workflow).classes:
        for _ in range(PATIENTS_PER_CLASS):
            seed = len(rows) + 1
            slide, path = build_slide(workflow, label, seed), folder / f"{seed}{LOSSLESS_SUFFIX}"
            mpp = min(slide.mpp, coarsest_mpp)
            width, height = (round(side * slide.mpp / mpp) for side in SIZE)
            path.write_bytes(encode_lossless(slide.view(0, 0, width, height, mpp)))
            rows.append(Row(f"row {seed}", path.name, path, label, f"simulated {seed}", mpp=mpp))
    return Table(rows, [])
