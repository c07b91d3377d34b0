"""Fitting and assessing, on measurements made up so that the right answer is known."""

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from station.errors import StationError
from station.workflows.learning.validation import validate
from station.workflows.protocol import Reference, Specimen
from station.workflows.tissue.features import COLUMNS
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.workflow import build
from tests.station.workflows.tissue.made_up import AREAS, DEFAULT, assess, field, library


@pytest.fixture(scope="module")
def model():
    return DEFAULT.fit(library())


def test_a_suggestion_comes_with_its_reasons(model):
    found = assess(model, field(900, 60), field(901, 60))
    assert (found.label, found.reason, found.count) == ("high grade", None, 120)
    assert list(found.scores) == ["low grade", "high grade"] and sum(found.scores.values()) == pytest.approx(
        1
    )
    assert found.features["area_um2"] == pytest.approx(60, abs=4)
    assert [result.label for result in found.fields] == ["high grade"] * 2
    heaviest = found.evidence[0]
    assert heaviest.feature.startswith("nuclear area") and heaviest.favours == "high grade"
    assert heaviest.unit == "µm²" and heaviest.ranges["low grade"][2] < heaviest.ranges["high grade"][0]
    weights = [item.weight for item in found.evidence]
    assert weights == sorted(weights, reverse=True) and 0.5 < sum(weights) <= 1
    assert [neighbour.label for neighbour in found.neighbours] == ["high grade"] * 8
    assert all(neighbour.field // 2 == neighbour.reference for neighbour in found.neighbours)
    assert found.ranges["area_um2"]["low grade"] == pytest.approx((33, 40, 47), abs=1.5)
    assert msgspec.json.decode(msgspec.json.encode(found), type=type(found)) == found


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_query_learns_nothing_from_its_own_patients_label(method):
    workflow = build(TissueSettings(method=method, paper_features="preset"))
    references = library(workflow=workflow)
    model = workflow.fit(references)
    specimen = Specimen(references[0].fields, "p0")
    own = workflow.assess(specimen, model)
    assert len(own.neighbours) == 8 and 0 not in [neighbour.reference for neighbour in own.neighbours]
    stranger = workflow.assess(replace(specimen, patient="another"), model)
    assert stranger.neighbours[0].reference == 0 and stranger.scores != own.scores
    model.atlas.classes[0] = 1
    assert workflow.assess(specimen, model).scores == own.scores


@pytest.mark.parametrize(
    ("fields", "reason", "scored"),
    [
        ([], "Too few nuclei: 0 of the 30", False),
        ([field(900, 60, count=29)], "Too few nuclei: 29 of the 30", True),
        ([field(900, 400)], "unlike any reference", True),
        ([field(900, 60, mpp=None)], "scale does not match", False),
        ([field(900, 60, mpp=2)], "2 µm per pixel here, 0.5 in the library", True),
        ([field(900, 60), field(901, 60, mpp=None)], "Some fields have a scale", True),
        ([field(900, 60, problem="Blurred")], "Blurred", True),
        ([field(900, 60), field(901, 60, problem="Blurred")], "Blurred", True),
    ],
)
def test_no_decision_gives_its_reason(model, fields, reason, scored):
    found = assess(model, *fields)
    assert found.label is None and reason in found.reason
    assert bool(found.scores) == scored
    assert [result.label for result in found.fields] == [None] * len(fields)


def test_a_case_between_the_classes_is_a_split(model):
    found = [assess(model, field(900, area)) for area in np.arange(44, 56, 0.1)]
    assert [found[0].label, found[-1].label] == ["low grade", "high grade"]
    split = [each for each in found if each.label is None]
    assert split and all("split" in each.reason and max(each.scores.values()) < 0.9 for each in split)


def test_one_faulty_field_among_several_is_left_out(model):
    sound = [field(900, 40), field(901, 40)]
    found = assess(model, *sound, field(902, 200, problem="Blurred"))
    assert (found.label, found.scores, found.count) == ("low grade", assess(model, *sound).scores, 120)
    assert found.fields[2].flag == "Blurred" and "1 of 3 fields left out" in found.warnings[0]


def test_without_a_model_it_measures_and_says_what_it_needs():
    found = assess(None, field(1, 50))
    assert (found.label, found.count) == (None, 60)
    assert [*found.features][:3] == ["area_um2", "area_cv", "area_p90_um2"]
    assert "confirmed cases of at least two classes" in found.reason


def test_a_library_of_unknown_scale_answers_only_cases_of_unknown_scale():
    model = DEFAULT.fit(library(mpp=None))
    found = assess(model, field(900, 60, mpp=None))
    assert found.label == "high grade" and found.evidence[0].unit == "px²" and "area_px2" in found.ranges
    found = assess(model, field(900, 60))
    assert "scale does not match" in found.reason
    assert not (found.scores or found.neighbours or found.ranges)


@pytest.mark.parametrize(
    ("references", "cause"),
    [
        ([], "0 such cases"),
        (library({"low grade": 40}, 3), "of 1 class$"),
        (library(patients=2, count=10), "at least 30 epithelial nuclei"),
        (
            library(patients=1) + library(patients=2, mpp=None),
            "4 of the library's pictures have a scale and 8",
        ),
    ],
)
def test_a_library_that_cannot_train_says_why(references, cause):
    with pytest.raises(StationError, match=cause):
        DEFAULT.fit(references)


def test_one_patient_a_class_trains_but_cannot_answer_for_that_patient():
    references = library(patients=1)
    model = DEFAULT.fit(references)
    found = assess(model, *references[1].fields)
    assert found.label is None and 0.5 < found.scores["high grade"] <= 2 / 3
    assert "no other patient with low grade" in assess(model, field(900, 60), patient="p0").reason
    paper = build(TissueSettings(method="paper"))
    with pytest.raises(StationError, match="two cases of each class"):
        paper.fit(library(patients=1, workflow=paper))


@pytest.mark.parametrize("method", ["default", "paper"])
def test_three_grades_including_the_middle_one(method):
    workflow, areas = build(TissueSettings(method=method)), {"grade 3": 80, "grade 1": 40, "grade 2": 60}
    model = workflow.fit(library(areas, workflow=workflow))
    assert model.classes == ["grade 1", "grade 2", "grade 3"]
    for label, area in areas.items():
        assert workflow.assess(Specimen([field(900, area, workflow=workflow)]), model).label == label


def test_the_papers_preset_and_truth_table():
    workflow = build(TissueSettings(method="paper", paper_features="preset"))
    notes = " ".join(workflow.fit(library(workflow=workflow)).notes)
    assert "concavity_sd, grey_variance, correlation_d1, correlation_d3" in notes
    assert "truth table, high grade" in notes


def test_selection_on_noise_flatters_leave_one_out_but_not_the_nested_figure():
    workflow = build(TissueSettings(method="paper"))
    references = library({"low grade": 50, "high grade": 50}, workflow=workflow)
    claimed = float(workflow.fit(references).notes[3].split("is ")[1].split("%")[0])
    nested = validate(workflow, references)
    assert claimed >= 80 and nested.balanced_accuracy < 0.7 and not nested.beats_chance


def test_a_condensed_library_is_small_and_validates_the_same():
    whole = library(patients=8, count=300)
    condensed = [DEFAULT.condense(reference, 5000) for reference in whole]
    assert max(len(each.measurements.values) for case in condensed for each in case.fields) < 5
    assert validate(DEFAULT, condensed).held_out == validate(DEFAULT, whole).held_out


def test_the_paper_searches_a_sample_of_a_large_library_and_keeps_its_rare_class():
    paper = build(TissueSettings(method="paper"))
    cases = [
        Reference(n, label, f"p{n}", [field(n, AREAS[label], workflow=paper)])
        for n, label in enumerate(["high grade"] * 8 + ["low grade"] * 600)
    ]
    model = paper.fit(cases)
    assert "on a sample of 304 cases" in model.notes[0] and COLUMNS["area"] in model.classifier.columns
    assert len(model.atlas.classes) == 608


@pytest.mark.parametrize(
    ("high_grade_area", "leading"), [(60, "nuclear area"), (40, "appearance to the network")]
)
def test_the_activations_lead_only_where_nothing_visible_does_as_well(high_grade_area, leading):
    cases = library({"low grade": 40, "high grade": high_grade_area}, patients=6)
    for case in cases:
        for each in case.fields:
            each.measurements.values[:, COLUMNS["learned_0"] : COLUMNS["type"]] += case.label == "high grade"
    assert assess(DEFAULT.fit(cases), *cases[1].fields).evidence[0].feature.startswith(leading)
