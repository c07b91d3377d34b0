"""Rows of measurements, made up so that the right answer is known."""

import numpy as np

from station.workflows.protocol import Field, Measurements, Reference
from station.workflows.smear import columns
from station.workflows.smear.cell_types import OUTPUTS
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.workflow import build

DEFAULT, PAPER = build(SmearSettings()), build(SmearSettings(method="paper"))
# The network takes the first three for lymphocytes, and the odd one for a damaged cell.
KINDS = ["a", "b", "c", "odd", *OUTPUTS]


def field(kinds, seed=0, mpp=0.1, workflow=DEFAULT, problem=None, id=1):
    """Cells whose area, chances and learned values follow their kind; the rest is noise."""
    random, codes = np.random.default_rng(seed), np.array([KINDS.index(kind) for kind in kinds], int)
    values = random.normal(0, 0.03, (len(codes), len(DEFAULT.columns))).astype(np.float32)
    values[:, columns.AREAS] = (
        np.exp(values[:, columns.AREAS]) * 1.6 ** codes[:, None] * [30, 50] / (1 if mpp else 0.01)
    )
    values[:, columns.WORKING_MPP] = 0.1
    values[:, columns.TEXTURE_COVARIANCE] = np.eye(15)[columns.UPPER_TRIANGLE]
    values[:, columns.LEARNED] += np.eye(columns.LEARNED_SIZE)[codes]
    seen = [kind if kind in OUTPUTS else "damaged" if kind == "odd" else "lymphocyte" for kind in kinds]
    values[:, columns.CHANCES] = np.eye(len(OUTPUTS))[[OUTPUTS.index(name) for name in seen]]
    ids = np.arange(1, len(codes) + 1, dtype=np.int32)
    boxes = np.ones((len(codes), 4), np.int32)
    return Field(id, Measurements(ids, boxes, values[:, : len(workflow.columns)], mpp, [0.0], problem))


def library(cells_each, patients=10, labels="abc", **options):
    return [
        Reference(
            number, label, f"P{number}", [field([label] * cells_each, 100 + number, id=number, **options)]
        )
        for number, label in enumerate(labels * patients)
    ]
