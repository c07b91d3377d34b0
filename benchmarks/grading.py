"""How well both methods grade held-out patients, and how quickly."""

import time
from collections import defaultdict

import msgspec
import numpy as np
from sklearn.datasets import load_breast_cancer

from benchmarks.common import median_ms, monuseg, yardstick
from station.imaging.frame import Frame
from station.workflows.learning.validation import validate
from station.workflows.protocol import Field, Reference, Specimen
from station.workflows.tissue.paper.feature_search import best_subsets
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.workflow import build
from training.public_data import read, rows

SHUFFLES = 20


def library(workflow, name, mpp):
    """A patient's pictures of one label are a case."""
    cases = defaultdict(list)
    for number, row in enumerate(rows(f"grading/{name}")):
        frame = Frame(read(f"grading/{name}", row), mpp)
        cases[row["label"], row["patient"]].append(
            Field(number, workflow.measure(frame, workflow.segment(frame)))
        )
    return [Reference(number, *key, fields) for number, (key, fields) in enumerate(cases.items())]


def shuffled(references, seed):
    labels = {reference.patient: reference.label for reference in references}
    labels = dict(
        zip(labels, np.random.default_rng(seed).permutation([*labels.values()]).tolist(), strict=True)
    )
    return [msgspec.structs.replace(reference, label=labels[reference.patient]) for reference in references]


def nested(workflow, references):
    start = time.process_time()
    found = validate(workflow, references, model=workflow.fit(references))
    return {
        "seconds to train and validate": round(time.process_time() - start, 1),
        **{
            name: f"{getattr(found, name):.3f} ({interval.low:.2f} to {interval.high:.2f})"
            for name, interval in found.intervals.items()
        },
        "calibration error": round(found.calibration_error, 3),
        "beats chance": found.beats_chance,
        "forced": {name: str(row) for name, row in found.forced_confusion.items()},
        "no decision": found.no_decision,
        "notes": found.notes,
    }


def by_single_fields(workflow, references):
    """Trained on fields and tested on fields: more verdicts than a few slides give as cases."""
    fields = [Reference(f.id, case.label, case.patient, [f]) for case in references for f in case.fields]
    return round(validate(workflow, fields).balanced_accuracy, 3)


def speeds(workflow, references):
    """Fields of 250 nuclei."""
    fields = [
        (case.label, Field(field.id, field.measurements.only(np.arange(250))))
        for case in references
        for field in case.fields
        if len(field.measurements.ids) >= 250
    ]
    many = [Reference(n, label, str(n), [field]) for n, (label, field) in enumerate((fields * 30)[:10_000])]
    model, start = workflow.fit(references), time.process_time()
    large_model = workflow.fit(many)
    validate(workflow, many)
    seconds = round(time.process_time() - start, 1)
    one, two_hundred = (Specimen([field for _, field in fields[:count]]) for count in (1, 200))
    return {
        "assess one field, ms": median_ms(lambda: workflow.assess(one, model)),
        "assess 200 fields, ms": median_ms(lambda: workflow.assess(two_hundred, model)),
        "assess one field against 10,000 cases, ms": median_ms(lambda: workflow.assess(one, large_model)),
        "train and validate 10,000 cases, s": seconds,
    }


def paper_segmenter():
    workflow, score = build(TissueSettings(method="paper")), yardstick()["score"]
    scores = [score(truth, workflow.segment(frame).labels) for frame, truth in zip(*monuseg(), strict=True)]
    return {name: round(np.mean([each[name] for each in scores]), 3) for name in scores[0]}


def paper_search():
    noise, classes = np.random.default_rng(0).normal(size=(92, 36)), np.repeat([0, 1], [63, 29])
    points, malignant = load_breast_cancer(return_X_y=True)
    breast = best_subsets((points - points.mean(0)) / points.std(0), malignant)
    return {
        "92 cases of 36 features, ms": median_ms(lambda: best_subsets(noise, classes), 3),
        "leave-one-out accuracy of the best four on pure noise": round(
            1 - best_subsets(noise, classes)[2].errors / 92, 3
        ),
        "breast cancer, errors in 569 by 2 to 5 features": [subset.errors for subset in breast],
    }


def run():
    figures = {}
    for method in ("default", "paper"):
        workflow = build(TissueSettings(method=method))
        colon, bladder = library(workflow, "colon-ebhi", None), library(workflow, "bladder", 0.5)
        figures[f"colon, {method}"] = nested(workflow, colon)
        figures[f"bladder, {method}"] = nested(workflow, bladder)
        figures[f"bladder by single fields, {method}"] = by_single_fields(workflow, bladder)
        if method == "paper":
            figures["colon, the paper's four features"] = nested(
                build(TissueSettings(method=method, paper_features="preset")), colon
            )
        else:
            chance = [validate(workflow, shuffled(colon, seed)) for seed in range(SHUFFLES)]
            figures["colon, labels shuffled by patient"] = {
                "balanced accuracy": str([round(each.balanced_accuracy, 2) for each in chance]),
                "mean": round(np.mean([each.balanced_accuracy for each in chance]), 3),
                "said to beat chance": sum(each.beats_chance for each in chance),
            }
            figures["speed"] = speeds(workflow, colon)
    return figures | {
        "the paper's segmenter on MoNuSeg": paper_segmenter(),
        "the paper's search": paper_search(),
    }
