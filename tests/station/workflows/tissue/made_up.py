"""Measurements made up so that the right answer is known."""

import numpy as np

from station.workflows.protocol import Field, Measurements, Reference, Specimen
from station.workflows.tissue.features import COLUMNS, DEFAULT_COLUMNS, TYPES
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.workflow import build

AREAS = {"low grade": 40, "high grade": 60}
DEFAULT = build(TissueSettings())


def field(number, area, count=60, mpp=0.5, problem=None, workflow=DEFAULT, kind="epithelial"):
    """Only the area tells the classes apart."""
    random = np.random.default_rng(number)
    values = random.normal(10, 1, (count, len(DEFAULT_COLUMNS))).astype(np.float32)
    values[:, COLUMNS["area"]] = random.normal(area + random.normal(0, 2), 5, count)
    fixed = {"type": TYPES.index(kind), "territory": 200, "mitosis": 0, "lymphocyte_likeness": 0}
    values[:, [COLUMNS[name] for name in fixed]] = list(fixed.values())
    ids, boxes = np.arange(1, count + 1, dtype=np.int32), np.ones((count, 4), np.int32)
    values, colour = values[:, : len(workflow.columns)], random.random(6).tolist()
    return Field(number, Measurements(ids, boxes, values, mpp, colour, problem, columns=workflow.columns))


def library(areas=AREAS, patients=20, **options):
    cases = enumerate([*areas.items()] * patients)
    return [
        Reference(n, label, f"p{n}", [field(2 * n + k, area, **options) for k in range(2)])
        for n, (label, area) in cases
    ]


def assess(model, *fields, patient=None):
    return DEFAULT.assess(Specimen(list(fields), patient), model)
