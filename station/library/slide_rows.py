"""A whole slide as a row of a library table: it stands for a sample of its fields."""

import dataclasses
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from station.errors import StationError
from station.imaging.encode import LOSSLESS_SUFFIX, encode_lossless
from station.library.table import Row, Table
from station.slides.whole_slide import WholeSlide, is_whole_slide, stained
from station.workflows.registry import declaration_of

FIELDS, SIDE = 24, 768
LEAST_STAINED = 0.3
MOST_TRIED = 2000


@contextmanager
def with_slides_as_fields(table: Table, workflow: str, scratch: Path) -> Iterator[Table]:
    """The fields lie in a temporary folder within `scratch`, and are the same each time."""
    with tempfile.TemporaryDirectory(dir=scratch, prefix="slide-fields-") as folder:
        expanded = dataclasses.replace(table, rows=[], problems=list(table.problems))
        for row in table.rows:
            try:
                expanded.rows += _fields(row, workflow, Path(folder)) if is_whole_slide(row.path) else [row]
            except StationError as error:
                expanded.problems.append(f"{row.where}: {error}")
        yield expanded


def _fields(row: Row, workflow: str, folder: Path) -> list[Row]:
    slide = WholeSlide(row.path, row.mpp)
    level = slide.level_for(declaration_of(workflow).slide_mpp)
    squares = [each for each in slide.tiles(level, SIDE) if each.width == each.height == SIDE]
    random.Random(0).shuffle(squares)
    pictures = (slide.read(level, each) for each in squares[:MOST_TRIED])
    rows, case = [], row.case or (None if row.patient else row.written)
    for rgb in islice((each for each in pictures if np.mean(stained(each)) >= LEAST_STAINED), FIELDS):
        with tempfile.NamedTemporaryFile(dir=folder, suffix=LOSSLESS_SUFFIX, delete=False) as file:
            file.write(encode_lossless(rgb))
        rows.append(dataclasses.replace(row, path=Path(file.name), case=case, mpp=level.mpp))
    if not rows:
        raise StationError(f"{row.written} is a slide with no tissue on it")
    return rows
