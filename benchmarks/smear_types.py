"""Blood smears: the types given with no library, and the gain from a laboratory's confirmed cells.

`python -m benchmarks.smear_types FOLDER LABORATORY` judges networks that were trained without that one.
"""

import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.smear import measured, unseen
from station.workflows.assessment import UNIDENTIFIED, ObjectResult
from station.workflows.protocol import Field, Reference, Specimen
from station.workflows.smear import networks
from station.workflows.smear.cell_types import BLAST, NORMAL
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.workflow import build
from training.public_data import read, read_mask, rows
from training.smear.sources import NAMES, holds_middle

_NOT_FOUND = ObjectResult(0, 0, UNIDENTIFIED, review="not found")


def cells_of(workflow, name, table):
    """Each picture's central cell, at unknown scale. Some of bcisc's pictures have none, and are left out."""
    references = []
    for number, row in enumerate(table):
        if name != "bcisc" or holds_middle(read_mask("blood/bcisc", row)):
            found = measured(workflow, read(f"blood/{name}", row))
            fields = [Field(number, found.only(found.ids == found.subject))]
            references.append(Reference(number, NAMES.get(row["label"], row["label"]), str(number), fields))
    return references


def judged(workflow, cells, model=None):
    """A cell that is not found, or is unidentified, counts against accuracy but is no wrong class."""
    results = [(workflow.assess(Specimen(cell.fields), model).objects or [_NOT_FOUND])[0] for cell in cells]
    truth, given = (np.array([each.label for each in column]) for column in (cells, results))
    forced = np.array([max(NORMAL, key=each.scores.get) if each.scores else "" for each in results])
    normal, reviewed = np.isin(truth, NORMAL), np.array([bool(each.review) for each in results])

    def balanced(labels):
        return np.mean([np.mean(labels[truth == name] == name) for name in set(truth[normal])])

    figures = {
        "cells": len(cells),
        "accuracy": np.mean(given == truth),
        "normal_balanced": balanced(given),
        "normal_balanced_forced_among_five": balanced(forced),
        "wrong_class": np.mean((given != truth) & (given != UNIDENTIFIED)),
        "unidentified": np.mean(given == UNIDENTIFIED),
        "normal_reviewed": np.mean(reviewed[normal]),
        "normal_called_blast": np.mean(given[normal] == BLAST),
    }
    if (blasts := truth == BLAST).any():
        figures |= {
            "blasts": blasts.sum(),
            "blasts_called_blast": np.mean(given[blasts] == BLAST),
            "blasts_reviewed": np.mean(reviewed[blasts]),
        }
    return {name: round(float(value), 3) for name, value in figures.items()}


def adaptation(workflow, cells, draws=10):
    """Libraries of 5 and 20 cells a class, judged on the cells that are in neither."""
    random, figures = np.random.default_rng(0), {0: [], 5: [], 20: []}
    classes = [[cell for cell in cells if cell.label == name] for name in NORMAL]
    for _ in range(draws):
        shuffled = [
            [each[row] for row in random.permutation(len(each))] for each in classes if len(each) > 20
        ]
        for size, results in figures.items():
            model = workflow.fit([cell for each in shuffled for cell in each[:size]]) if size else None
            results.append(judged(workflow, [cell for each in shuffled for cell in each[20:]], model))
    return {
        f"{size}_a_class": {
            name: round(np.mean([each[name] for each in results]), 3)
            for name in ("normal_balanced", "wrong_class")
        }
        for size, results in figures.items()
    }


def left_out(name):
    workflow = build(SmearSettings())
    cells = cells_of(workflow, name, rows(f"blood/{name}"))
    return judged(workflow, cells) | {"adaptation": adaptation(workflow, cells)}


def run():
    workflow = build(SmearSettings())
    tables = {name: unseen(name) for name in ("pbc", "raabin", "bcisc", "marrow")}
    tables["marrow"] = [row for row in tables["marrow"] if row["label"] != "not identifiable"]
    figures = {
        f"{name}_kept_out": judged(workflow, cells_of(workflow, name, table))
        for name, table in tables.items()
    }
    for subset in ("cellavision", "jtsc"):
        table = [row for row in rows("blood/zheng") if row["subset"] == subset]
        figures[f"zheng_{subset}"] = judged(workflow, cells := cells_of(workflow, "zheng", table))
    return figures | {"zheng_jtsc_adaptation": adaptation(workflow, cells)}


if __name__ == "__main__":
    networks.FOLDER = Path(sys.argv[1])
    print(json.dumps(left_out(sys.argv[2]), indent=1))
