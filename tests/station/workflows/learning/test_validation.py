import re

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from station.errors import StationError
from station.workflows.assessment import Assessment
from station.workflows.learning import metrics
from station.workflows.learning.chance import shortfall
from station.workflows.learning.folds import patient_folds
from station.workflows.learning.validation import validate
from station.workflows.learning.validation_result import NO_DECISION, NO_PATIENT, Validation
from station.workflows.protocol import Field, Measurements, Model, Reference


class Remembered(Model, kw_only=True):
    references: list


class NearestCase:
    """A workflow that would score perfectly if it were ever shown the patient it is tested on."""

    def fit(self, references):
        classes = sorted({reference.label for reference in references})
        if len(classes) < 2:
            raise StationError("one class is not enough")
        return Remembered(classes=classes, references=references)

    def assess(self, specimen, model):
        gaps = dict.fromkeys(model.classes, np.inf)
        for reference in model.references:
            gaps[reference.label] = min(gaps[reference.label], abs(value(reference) - value(specimen)) + 1e-6)
        scores = {
            name: float(1 / gap / sum(1 / other for other in gaps.values())) for name, gap in gaps.items()
        }
        best = max(scores, key=scores.get)
        return Assessment(label=best if scores[best] > 0.7 else None, scores=scores)


def value(case):
    return case.fields[0].measurements.values.item()


def library(patients, gap, tint=0.0, cases_a_patient=1, prefix="p"):
    random, references = np.random.default_rng(0), []
    for patient, code in enumerate(np.repeat(range(len(patients)), patients)):
        values = np.array([[random.normal(gap * code)]])
        colour = random.normal(tint * code, size=6).tolist()
        for _ in range(cases_a_patient):
            measurements = Measurements(np.ones(1), np.ones((1, 4)), values, 0.5, colour)
            references.append(
                Reference(len(references), "abc"[code], f"{prefix}{patient}", [Field(0, measurements)])
            )
    return references


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30)), min_size=1, max_size=80))
def test_folds_never_part_a_patient_and_none_is_empty(cases):
    classes, patients = np.array(cases).T
    folds = patient_folds(classes, patients)
    assert len(set(zip(patients, folds, strict=True))) == len(set(patients))
    assert set(folds) == set(range(min(10, len(set(patients)))))


def test_folds_share_out_each_class():
    classes = np.repeat([0, 1, 2], [70, 10, 20])
    folds = patient_folds(classes, np.arange(100))
    assert all(np.bincount(classes[folds == fold]).tolist() == [7, 1, 2] for fold in range(10))


def test_figures_agree_with_scikit_learn():
    calls = []
    references = library([30, 15, 20], gap=2.5)
    model = Model(classes=["c", "a", "b"], notes=["A note."])
    found = validate(NearestCase(), references, lambda *done: calls.append(done), model)
    truth, forced = zip(*[(each.truth, each.forced) for each in found.held_out], strict=True)
    scores = [[each.scores[name] for name in "abc"] for each in found.held_out]
    assert found.balanced_accuracy == pytest.approx(sklearn.balanced_accuracy_score(truth, forced))
    assert found.accuracy == pytest.approx(sklearn.accuracy_score(truth, forced))
    assert found.kappa == pytest.approx(sklearn.cohen_kappa_score(truth, forced))
    assert found.auc == pytest.approx(sklearn.roc_auc_score(truth, scores, multi_class="ovr"))
    is_b = np.array([truth, forced]) == "b"
    assert found.by_class["b"].sensitivity == pytest.approx(sklearn.recall_score(*is_b))
    assert found.by_class["b"].specificity == pytest.approx(sklearn.recall_score(*~is_b))
    table = [[found.forced_confusion[row][column] for column in "abc"] for row in "abc"]
    assert table == sklearn.confusion_matrix(truth, forced).tolist()
    assert 0 < found.no_decision == sum(row[NO_DECISION] for row in found.confusion.values())
    assert all(each.low < getattr(found, name) < each.high for name, each in found.intervals.items())
    assert found.beats_chance and not found.warnings
    assert (found.classes, found.notes, calls[-1]) == (model.classes, model.notes, (10, 10))
    assert msgspec.json.decode(msgspec.json.encode(found), type=Validation) == found


def test_weighted_auc_with_ties_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    positive, scores, weights = random.random(50) < 0.4, random.integers(5, size=50), random.random((3, 50))
    expected = [sklearn.roc_auc_score(positive, scores, sample_weight=row) for row in weights]
    assert metrics.areas_under_roc(positive, scores, weights) == pytest.approx(expected)


def test_repeated_cases_of_a_patient_neither_leak_nor_narrow_the_interval():
    once, often = (validate(NearestCase(), library([30, 30], 0, cases_a_patient=n)) for n in (1, 4))
    assert often.balanced_accuracy == once.balanced_accuracy < 0.65
    assert often.intervals["balanced_accuracy"] == once.intervals["balanced_accuracy"]
    assert not often.beats_chance and any("chance" in warning for warning in often.warnings)


def test_a_perfect_score_on_few_patients_is_not_certain():
    found = validate(NearestCase(), library([3, 3], gap=50))
    assert (found.balanced_accuracy, found.folds, found.beats_chance) == (1, 6, False)
    assert found.by_class["a"].intervals["sensitivity"].low < 0.3
    assert "Too few patients" in found.warnings[0]
    assert validate(NearestCase(), library([6, 6], gap=50)).beats_chance


def test_it_says_when_colour_gives_the_label_away_or_patient_ids_are_missing():
    found = validate(NearestCase(), library([20, 20], gap=3, tint=3, prefix=NO_PATIENT))
    assert found.colour_alone > 0.95
    assert "40 of 40 cases have no patient id" in found.warnings[0]
    assert "giving the label away" in found.warnings[1]


def test_a_class_of_one_patient_is_always_missed():
    found = validate(NearestCase(), library([10, 10, 1], gap=50))
    assert found.balanced_accuracy == pytest.approx(2 / 3)
    assert "c has 1" in found.warnings[0]


@pytest.mark.parametrize("patients", [[8, 1], [1, 1]])
def test_a_fold_without_a_model_counts_as_wrong(patients):
    found = validate(NearestCase(), library(patients, gap=50))
    assert found.forced_confusion["b"] == {"a": 0, "b": 0, NO_DECISION: 1}
    assert found.balanced_accuracy <= 0.5 and "one class is not enough" in found.warnings[1]
    assert msgspec.json.decode(msgspec.json.encode(found), type=Validation) == found


@pytest.mark.parametrize("patients", [[], [5]])
def test_too_little_to_validate_is_refused(patients):
    with pytest.raises(StationError, match="validation needs"):
        validate(NearestCase(), library(patients, gap=1))


@pytest.mark.parametrize(
    ("patients", "gap", "needs"),
    [
        ((4, 2), 9, r"at least 1 more patient with \S.* and 3 more patients with "),
        ((12, 12), 1.5, r"about \d+ more patients"),
        ((20, 20), 0, "no sign of a difference"),
    ],
)
def test_a_model_that_does_not_beat_chance_decides_nothing_and_says_what_it_needs(patients, gap, needs):
    found = validate(NearestCase(), library(patients, gap))
    assert not found.beats_chance and found.no_decision == found.cases
    assert re.search(needs, shortfall(found)) and any(shortfall(found) in each for each in found.warnings)
