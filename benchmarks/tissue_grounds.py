"""Whether a validated library refuses foreign tissue and answers its own kind, one field at a time."""

import cv2
import numpy as np

from benchmarks.grading import library
from benchmarks.tissue_types import WORKFLOW, measured
from station.workflows.learning.folds import patient_folds
from station.workflows.protocol import Field, Reference, Specimen
from training.nuclei.fields import TRUE_MPP
from training.public_data import read, rows

COLON_MPP = 1.5  # about; it is not stated


def foreign_pictures():
    """By kind: pictures with their true scale."""

    def of(name, mpp=None, keep=lambda _: True, step=1):
        return [(read(name, row), mpp or float(row["mpp"])) for row in filter(keep, rows(name)[::step])]

    def organs(*names):
        return of("nuclei/nuinsseg", TRUE_MPP["nuinsseg"], lambda row: row["organ"].endswith(names))

    return {
        "normal bladder": of("grading/bladder-normal", 0.5),
        "other organs": of("nuclei/monuseg", keep=lambda row: row["organ"] not in ("colon", "bladder")),
        "breast": of("nuclei/brca-m2c", step=3),
        "muscle": organs("muscle", "pylorus")
        + of("nuclei/consep", keep=lambda row: "train_21" in row["path"]),
        "lymphoid": organs("tonsile", "thymus"),
    }


def as_the_colon_was_taken(rgb, mpp):
    """So that the size of its nuclei in pixels does not give it away."""
    zoom = mpp / COLON_MPP
    return measured(cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), None)


def graded(model, tables):
    labels = [WORKFLOW.assess(Specimen([Field(0, each)], detail=False), model).label for each in tables]
    return f"{sum(map(bool, labels))} of {len(labels)}"


def own_kind(references):
    classes = np.unique([each.label for each in references], return_inverse=True)[1]
    folds, answers = patient_folds(classes, np.array([each.patient for each in references])), []
    for fold in np.unique(folds):
        model = WORKFLOW.fit([each for each, other in zip(references, folds, strict=True) if other != fold])
        answers += [
            (WORKFLOW.assess(Specimen([field], detail=False), model), references[row].label)
            for row in np.flatnonzero(folds == fold)
            for field in references[row].fields
        ]
    right = [found.label == truth for found, truth in answers if found.label]
    return {
        "fields": len(answers),
        "taken as the library's kind": round(np.mean([found.scores_shown for found, _ in answers]), 3),
        "graded": round(len(right) / len(answers), 3),
        "wrong of those": round(1 - np.mean(right), 3) if right else None,
    }


def figures(references, foreign):
    model = WORKFLOW.fit(references)
    return {"own kind": own_kind(references)} | {kind: graded(model, each) for kind, each in foreign.items()}


def as_patients(references):
    """Five slides validate nothing, so each field plays a patient. This flatters its own kind."""
    return [Reference(f.id, case.label, str(f.id), [f]) for case in references for f in case.fields]


def run():
    pictures = foreign_pictures()
    return {
        "colon library": figures(
            library(WORKFLOW, "colon-ebhi", None),
            {kind: [as_the_colon_was_taken(*each) for each in pictures[kind]] for kind in pictures},
        ),
        "bladder library": figures(
            as_patients(library(WORKFLOW, "bladder", 0.5)),
            {kind: [measured(*each) for each in pictures[kind]] for kind in pictures},
        ),
    }
