"""Nucleus types on pictures that the network never saw, and the lymphocytes' check of the scale."""

import numpy as np
from scipy.spatial import KDTree

from station.imaging.frame import Frame
from station.workflows.protocol import TYPE, Field
from station.workflows.tissue.features import TYPES
from station.workflows.tissue.scale_check import lymphocyte_area, scale_objection
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.workflow import build
from training.nuclei import typed_fields
from training.public_data import read, rows

NEAR_PX = 8  # between a dot and its nucleus's centre
WORKFLOW = build(TissueSettings())


def measured(rgb, mpp):
    frame = Frame(rgb, mpp)
    return WORKFLOW.measure(frame, WORKFLOW.segment(frame))


def recalls(fields):
    """Of each type, over the dots that have a measured nucleus."""
    truth, named = [], []
    for field in fields:
        found = measured(field.rgb, 0.5)
        distances, nearest = KDTree(found.centres).query(field.dots)
        truth += field.types[distances < NEAR_PX].tolist()
        named += found.column(TYPE)[nearest[distances < NEAR_PX]].tolist()
    truth, named = np.array(truth), np.array(named)
    each = {name: np.mean(named[truth == code] == code) for code, name in enumerate(TYPES[:3])}
    return {
        name: round(float(value), 3)
        for name, value in (each | {"balanced": np.mean([*each.values()])}).items()
    }


def epithelial_share(tables):
    return round(float(np.mean(np.concatenate([each.column(TYPE) for each in tables]) == 0)), 3)


def scale_check(pictures):
    """Of fields with enough lymphocytes, how many are stopped, at the true scale and at wrong ones."""
    figures = {}
    for factor in (1, 1.4, 1 / 1.4):
        areas = [lymphocyte_area([Field(0, measured(rgb, mpp * factor))]) for rgb, mpp in pictures]
        areas = [area for area in areas if area]
        stopped = sum(scale_objection(area) is not None for area in areas)
        figures[f"stated {factor:.2g} times the true"] = (
            f"{stopped} of {len(areas)} stopped; areas {np.percentile(areas, [0, 10, 50, 90, 100]).round(1)}"
        )
    return figures | {"fields": len(pictures)}


def run():
    breast, bladder = typed_fields.breast(kept_out=True), {}
    for row in rows("grading/bladder"):
        bladder.setdefault(row["patient"], []).append(measured(read("grading/bladder", row), 0.5))
    muscle = next(row for row in rows("nuclei/consep") if typed_fields.MUSCLE_FIELD in row["path"])
    others = [(read("nuclei/monuseg", row), float(row["mpp"])) for row in rows("nuclei/monuseg")]
    return {
        "breast, patients kept out": recalls(breast),
        "colon, fields kept out": recalls(typed_fields.colon(kept_out=True)),
        "epithelial share, bladder": epithelial_share([each for slide in bladder.values() for each in slide]),
        "epithelial share, by bladder slide": {
            name: epithelial_share(each) for name, each in bladder.items()
        },
        "epithelial share, smooth muscle": epithelial_share([measured(read("nuclei/consep", muscle), 0.275)]),
        "scale by lymphocytes": scale_check([(field.rgb, 0.5) for field in breast] + others),
    }
