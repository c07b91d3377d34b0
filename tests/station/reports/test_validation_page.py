import msgspec
import pytest

from station.reports.validation import validation_page
from station.settings import Settings
from station.workflows.learning.validation_result import (
    NO_DECISION,
    ClassFigures,
    HeldOut,
    Interval,
    Validation,
)
from station.workflows.registry import build_workflow

CLASSES = ["<b>low", "values"]


@pytest.fixture
def found():
    span = Interval(-0.25, 0.875)
    figures = ClassFigures(2, 2, 0.5, 0.5, 0.75, dict.fromkeys(("sensitivity", "specificity", "auc"), span))
    table = {name: {CLASSES[0]: 1, CLASSES[1]: 0, NO_DECISION: 1} for name in CLASSES}
    overall = {"balanced_accuracy": 0.61, "accuracy": 0.62, "auc": 0.63, "kappa": 0.14, "colour_alone": 0.65}
    scores = dict(zip(CLASSES, (0.8, 0.2), strict=True))
    return Validation(
        classes=CLASSES,
        cases=4,
        patients=4,
        folds=4,
        **overall,
        intervals=dict.fromkeys(overall, span),
        chance=0.5,
        beats_chance=False,
        by_class=dict.fromkeys(CLASSES, figures),
        confusion=table,
        forced_confusion=table,
        no_decision=2,
        accuracy_when_decided=None,
        score_kind="probability",
        calibration_error=0.3,
        held_out=[HeldOut(1, name, CLASSES[0], CLASSES[0], scores) for name in CLASSES]
        + [HeldOut(2, name, None, None, {}, "too few nuclei") for name in CLASSES],
        warnings=["The model has not been shown to do better than chance."],
    )


def page_of(found, **options):
    return validation_page(found, build_workflow("tissue", Settings()), "<script>scheme", **options)


def test_page_holds_the_figures_plots_and_warnings(found):
    page = page_of(found)
    for text in (
        "0.61",
        "0.65",
        "−0.25 to 0.88",
        found.warnings[0],
        "No decision in 2 cases",
        "Calibration.",
    ):
        assert text in page
    assert page.count("<polyline") == 3
    assert "<script" not in page and "<b>low" not in page and "&lt;b&gt;low" in page
    assert "SIMULATED" not in page and "SIMULATED" in page_of(found, simulated=True)


def test_votes_get_no_calibration_plot(found):
    page = page_of(msgspec.structs.replace(found, score_kind="share of votes", calibration_error=None))
    assert "Calibration." not in page and "Each score is a share of votes" in page


def test_errors_are_plotted_against_the_share_answered(found):
    assert "share answered" not in page_of(found)  # as a validation stored by an earlier release
    curve = [(0.25, 0.0), (0.5, 0.5)]
    page = page_of(msgspec.structs.replace(found, errors_by_share=curve, accuracy_when_decided=0.5))
    assert 'points="192.0,150.0 338.0,16.7 "' in page and 'cx="338.0" cy="16.7"' in page
