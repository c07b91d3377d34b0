"""Blood smears: accuracy and speed of the default method, with the paper's beside it."""

from collections import defaultdict

import cv2
import msgspec
import numpy as np

from benchmarks.common import median_ms
from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.assessment import ATTRIBUTES
from station.workflows.learning.validation import validate
from station.workflows.protocol import Field, Reference, Specimen
from station.workflows.smear.attributes import place
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.workflow import build
from training.public_data import read, read_mask, rows
from training.smear.sources import kept_out


def measured(workflow, rgb, region=None):
    frame = Frame(rgb)
    return workflow.measure(frame, workflow.segment(frame, region))


def references(workflow, name, table):
    """As `station library import` makes them: each row's central cell, and a case for each patient."""
    cases = defaultdict(list)
    for number, row in enumerate(table):
        cells = measured(workflow, read(name, row))
        field = Field(number, cells.only(cells.ids == cells.subject))
        cases[row.get("patient", row["path"]), row["label"]].append(field)
    return [
        Reference(number, label, patient, fields)
        for number, ((patient, label), fields) in enumerate(cases.items())
    ]


def answers(workflow, model, queries):
    """A picture in which nothing is found counts as wrong."""
    results = [workflow.assess(Specimen(query.fields, detail=False), model) for query in queries]
    forced = np.array([max(result.scores, key=result.scores.get, default="") for result in results])
    truth = np.array([query.label for query in queries])
    labels = np.array([result.label or "" for result in results])
    return {
        "cells": len(queries),
        "accuracy": round(np.mean(forced == truth), 4),
        "balanced_accuracy": round(
            np.mean([np.mean(forced[truth == name] == name) for name in set(truth)]), 4
        ),
        "no_decision": round(np.mean(labels == ""), 4),
        "accuracy_when_decided": round(np.mean((labels == truth)[labels != ""]), 4),
    }


def cross_validated(workflow, library):
    result = validate(workflow, library)
    return {
        "cases": result.cases,
        "balanced_accuracy": round(result.balanced_accuracy, 3),
        "interval": np.round(msgspec.structs.astuple(result.intervals["balanced_accuracy"]), 3).tolist(),
        "auc": round(result.auc, 3),
        "no_decision": result.no_decision,
        "colour_alone": round(result.colour_alone, 3),
    }


def strangers_unidentified(workflow, library, queries):
    """Each class in turn is taken out of the library: how often its cells get no class at all."""
    shares = []
    for name in sorted({query.label for query in queries}):
        model = workflow.fit([reference for reference in library if reference.label != name])
        strangers = [Specimen(query.fields, detail=False) for query in queries if query.label == name]
        shares.append(np.mean([workflow.assess(specimen, model).label is None for specimen in strangers]))
    return round(np.mean(shares), 3)


def sections_refused(workflow):
    names = "grading/bladder", "grading/colon-ebhi", "nuclei/monuseg"
    problems = [workflow.segment(Frame(read(name, row))).problem for name in names for row in rows(name)]
    return {"pictures": len(problems), "refused": sum(problem is not None for problem in problems)}


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def zheng_outlines(workflow):
    scores = defaultdict(list)
    for row in rows("blood/zheng"):
        parts, truth = workflow.segment(Frame(read("blood/zheng", row))).parts, read_mask("blood/zheng", row)
        for name in ("nucleus_dice", f"nucleus_dice_{row['subset']}"):
            scores[name].append(dice(parts == 2, truth == 2))
        scores["cell_dice"].append(dice(parts > 0, truth > 0))
    return {name: round(np.mean(values), 4) for name, values in scores.items()}


def bccd_finding(workflow):
    """A leukocyte is found if one outline overlaps it with a Dice of at least 0.5."""
    cells = found = outlined = 0
    for row in filter(kept_out, rows("blood/bccd")):
        labels = workflow.segment(Frame(read("blood/bccd", row))).labels
        count, truth = cv2.connectedComponents((read_mask("blood/bccd", row) > 0).view(np.uint8))
        for cell in (truth == number for number in range(1, count)):
            if cell.sum() > 500:
                cells += 1
                found += any(dice(cell, labels == number) >= 0.5 for number in range(1, labels.max() + 1))
        outlined += int(labels.max())
    return {"leukocytes": cells, "found": found, "outlines_of_nothing_in_the_masks": outlined - found}


def field_ms(workflow, model):
    """Found, measured and answered, at unknown scale: the whole field, and one cell in its rectangle."""
    fields, rectangles = [], []
    for row in list(filter(kept_out, rows("blood/bccd")))[:9]:
        rgb = read("blood/bccd", row)
        x, y, width, height = cv2.boundingRect(read_mask("blood/bccd", row))
        for times, region in ((fields, None), (rectangles, Region(x - 20, y - 20, width + 40, height + 40))):

            def answer(rgb=rgb, region=region):
                workflow.assess(Specimen([Field(0, measured(workflow, rgb, region))]), model)

            times.append(median_ms(answer, 3))
    return {"field_640x480_ms": np.median(fields), "rectangle_ms": np.median(rectangles)}


def query_ms(model, query):
    """One exact query among copies of the library's cells, each of a patient of its own."""
    gallery, figures = model.gallery, {}
    point = place(query.fields[0].measurements.values, gallery.space)
    every = {name: 1 for name in ATTRIBUTES if name in gallery.spreads}
    for count in (100_000, 1_000_000):
        copies = np.random.default_rng(0).integers(len(gallery.labels), size=count)
        large = msgspec.structs.replace(
            gallery,
            points=gallery.points.only(copies),
            labels=gallery.labels[copies],
            patients=np.arange(count),
        )
        for name, weights in (("fitted", model.weights), ("every", every)):

            def search(large=large, weights=weights):
                next(large.search(point, weights, np.array([0]), 8))

            figures[f"query_{count}_{name}_attribute_ms"] = median_ms(search, 5)
    return figures


def figures_of(method):
    workflow, pbc = build(SmearSettings(method=method)), rows("blood/pbc")
    library = references(workflow, "blood/pbc", [row for row in pbc if not kept_out(row)][::3])
    unseen = references(workflow, "blood/pbc", filter(kept_out, pbc))
    model = workflow.fit(library)
    zheng = references(workflow, "blood/zheng", rows("blood/zheng"))
    return {
        "pbc_kept_out": answers(workflow, model, unseen),
        "pbc_weights": {name: round(weight, 2) for name, weight in model.weights.items()},
        "pbc_kept_out_ten_fold_confusion": validate(workflow, unseen).confusion,
        "pbc_strangers_unidentified": strangers_unidentified(workflow, library, unseen),
        "zheng_against_pbc": answers(workflow, model, zheng),
        "lyon": cross_validated(workflow, references(workflow, "blood/lyon", rows("blood/lyon"))),
        "zheng": zheng_outlines(workflow),
        "bccd_kept_out": bccd_finding(workflow),
        **field_ms(workflow, model),
        **query_ms(model, unseen[0]),
    }


def run():
    figures = {method: figures_of(method) for method in ("default", "paper")}
    return figures | {"sections": sections_refused(build(SmearSettings()))}
