"""Blood smears: libraries, outlines and speed of the default method, with the paper's beside it."""

import time
import timeit
from collections import defaultdict
from itertools import count, islice

import msgspec
import numpy as np

from benchmarks.common import median_ms
from station.imaging.frame import Frame
from station.workflows.learning.validation import validate
from station.workflows.protocol import Field, Reference, Specimen
from station.workflows.smear import simulated_slide
from station.workflows.smear.attributes import place
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.workflow import build
from training.public_data import read, read_mask, rows
from training.smear.sources import kept_out


def measured(workflow, rgb, mpp=None):
    frame = Frame(rgb, mpp)
    return workflow.measure(frame, workflow.segment(frame))


def unseen(name):
    return [row for row in rows(f"blood/{name}") if kept_out(name, row)]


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


def field_ms(workflow):
    """CPU time to find, name, measure and count a field, at unknown scale."""

    def least_ms(rgb):
        def answer():
            workflow.assess(Specimen([Field(0, measured(workflow, rgb))]), None)

        return 1000 * min(timeit.repeat(answer, timer=time.process_time, number=1, repeat=4))

    view = 0, 0, 720, 720, 0.2
    slides = (simulated_slide.build("normal", seed) for seed in count())
    ten = islice((slide.view(*view) for slide in slides if slide.truth(*view).max() == 10), 5)
    return {
        "ten_leukocytes_ms": round(np.median([least_ms(rgb) for rgb in ten]), 1),
        "bccd_field_ms": round(
            np.median([least_ms(read("blood/bccd", row)) for row in unseen("bccd")[:9]]), 1
        ),
    }


def query_ms(model, query):
    """One exact query among copies of the library's cells, each of a patient of its own."""
    gallery, figures = model.gallery, {}
    point = place(query.fields[0].measurements.values, gallery.space)
    every = dict.fromkeys(gallery.spreads, 1)
    for size in (100_000, 1_000_000):
        copies = np.random.default_rng(0).integers(len(gallery.labels), size=size)
        large = msgspec.structs.replace(
            gallery,
            points=gallery.points.only(copies),
            labels=gallery.labels[copies],
            patients=np.arange(size),
        )
        for name, weights in (("fitted", model.weights), ("every", every)):

            def search(large=large, weights=weights):
                next(large.search(point, weights, np.array([0]), 8))

            figures[f"query_{size}_{name}_attribute_ms"] = median_ms(search, 5)
    return figures


def figures_of(method):
    workflow = build(SmearSettings(method=method))
    trained_on = [row for row in rows("blood/pbc") if not kept_out("pbc", row)]
    model = workflow.fit(references(workflow, "blood/pbc", trained_on[::3]))
    queries = references(workflow, "blood/pbc", unseen("pbc"))
    return {
        "pbc_kept_out": answers(workflow, model, queries),
        "lyon": cross_validated(workflow, references(workflow, "blood/lyon", rows("blood/lyon"))),
        "zheng": zheng_outlines(workflow),
        **field_ms(workflow),
        **query_ms(model, queries[0]),
    }


def run():
    return {method: figures_of(method) for method in ("default", "paper")}
