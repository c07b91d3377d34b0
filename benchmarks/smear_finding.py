"""Blood smears: leukocytes found and false finds in fields kept out of training, and H&E refused."""

import cv2
import numpy as np

from benchmarks.smear import unseen
from station.imaging.frame import Frame
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.workflow import build
from training.public_data import read, read_mask, rows
from training.smear.sources import HOLDS_LEUKOCYTES, centres_of

WORKFLOW = build(SmearSettings())


def true_centres(name, row):
    if "mask" not in row:
        return centres_of(row) if "leukocytes" in row else np.zeros((0, 2))
    _, _, statistics, centres = cv2.connectedComponentsWithStats(
        (read_mask(f"blood/{name}", row) > 0).view(np.uint8)
    )
    return centres[1:][statistics[1:, cv2.CC_STAT_AREA] > 500]


def finding(name, table):
    """A leukocyte is found if its centre lies in an outline's box. Every other outline is a false find."""
    figures = dict.fromkeys(["fields", "refused", "leukocytes", "found", "false_finds"], 0)
    for row in table:
        objects, centres = WORKFLOW.segment(Frame(read(f"blood/{name}", row))), true_centres(name, row)
        offsets = centres[:, None] - objects.boxes[:, :2]
        within = np.all((offsets >= 0) & (offsets <= objects.boxes[:, 2:]), axis=2)
        refused = "no leukocyte" not in (objects.problem or "no leukocyte")
        counts = 1, refused, len(centres), within.any(axis=1).sum(), (~within.any(axis=0)).sum()
        figures = {
            key: total + int(count) for (key, total), count in zip(figures.items(), counts, strict=True)
        }
    return figures


def sections():
    names = "grading/bladder", "grading/bladder-normal", "grading/colon-ebhi", "nuclei/monuseg"
    problems = [WORKFLOW.segment(Frame(read(name, row))).problem for name in names for row in rows(name)]
    return {
        "pictures": len(problems),
        "called_tissue": sum("tissue" in (problem or "") for problem in problems),
        "passed_as_blood": problems.count(None),
    }


def run():
    tables = {"aslan": rows("blood/aslan")}
    for name in ("eyepiece", "red-cells", "bccd", "bcisc-fields"):
        tables[name] = [row for row in unseen(name) if row["path"] != HOLDS_LEUKOCYTES]
    return {name: finding(name, table) for name, table in tables.items()} | {"sections": sections()}
