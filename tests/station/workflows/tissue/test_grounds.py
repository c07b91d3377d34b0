"""When a tissue case gets no suggestion, and how its worst part decides."""

import numpy as np
import pytest

from station.workflows.assessment import Evidence
from station.workflows.tissue.evidence import agrees_with_its_ranges
from station.workflows.tissue.features import COLUMNS, STROMAL
from tests.station.workflows.tissue.made_up import AREAS, DEFAULT, assess, field, library


@pytest.fixture(scope="module")
def model():
    return DEFAULT.fit(library())


def low_grade(count):
    return [field(900 + n, 39) for n in range(count)]


def test_a_twentieth_of_high_grade_makes_a_case_mixed_and_its_fields_are_shown(model):
    found = assess(model, *low_grade(8), field(990, 61), field(991, 61))
    assert (found.label, found.headline, found.scores_shown) == (
        None,
        "Mixed: low grade and high grade",
        False,
    )
    assert "20% of the tumour looks high grade" in found.reason and "2 fields" in found.flags[0].text
    assert found.quantities["severe_share"].value == pytest.approx(20)
    assert [each.field for each in found.galleries[0].exhibits] == [990, 991]
    assert [each.field for each in found.fields if each.flag] == [990, 991] and found.worst_field in (
        990,
        991,
    )


def test_a_smaller_part_is_flagged_and_the_share_is_of_area(model):
    severe = field(990, 61)
    found = assess(model, *low_grade(24), severe)
    assert found.label == "low grade" and found.flags[0].text.startswith("Under 5% of the tumour")
    severe.measurements.values[:, COLUMNS["territory"]] += 100
    assert assess(model, *low_grade(24), severe).label is None


def test_a_milder_part_changes_nothing(model):
    found = assess(model, *[field(900 + n, 61) for n in range(8)], field(990, 39))
    assert (found.label, found.fields[-1].label, found.flags) == ("high grade", "low grade", [])
    assert "presumes" in found.warnings[-1]
    assert found.layers[-1].values[990] < 0.1 < 0.9 < found.layers[-1].values[900]


def test_a_part_too_bizarre_to_grade_does_not_leave_the_rest_to_say_low_grade(model):
    bizarre = field(990, 61)
    bizarre.measurements.values[:, COLUMNS["learned_0"] : COLUMNS["learned_9"]] += 2
    bizarre.measurements.values[:, COLUMNS["area"]] += 60
    found = assess(model, *low_grade(8), bizarre)
    assert found.label is None and "may be more severe" in found.reason
    assert found.fields[-1].flag == "Not graded: unlike the library" and not found.fields[-1].grounds


def test_normal_fields_do_not_dilute_a_tumour():
    model = DEFAULT.fit(library({"normal": 20} | AREAS))
    normal = [field(900 + n, 20) for n in range(30)]
    assert assess(model, *normal).label == "normal"
    assert assess(model, *normal, field(990, 61)).label == "high grade"


def test_a_field_with_little_epithelium_is_not_graded(model):
    stroma = field(990, 61, count=400)
    stroma.measurements.values[40:, COLUMNS["type"]] = STROMAL
    alone, beside = assess(model, stroma), assess(model, *low_grade(2), stroma)
    assert (alone.label, alone.reason, alone.scores_shown) == (
        None,
        "Too little epithelium: 40 of 400 nuclei",
        False,
    )
    assert beside.label == "low grade" and beside.fields[-1].flag == "Not graded: too little epithelium"


def test_the_grade_rests_on_epithelial_nuclei_as_a_person_corrected_them(model):
    one = field(900, 39, count=120)
    one.measurements.values[:10, COLUMNS["type"]] = STROMAL
    one.corrections = {1: "epithelial", 120: "lymphocyte"}
    assert assess(model, one).fields[0].grounds == [1, *range(11, 120)]


@pytest.mark.parametrize(("area", "stopped"), [(22, False), (44, True), (10, True)])
def test_lymphocytes_of_the_wrong_size_stop_the_suggestion_and_the_sizes(model, area, stopped):
    infiltrate = field(990, area, kind="lymphocyte")
    infiltrate.measurements.values[:, COLUMNS["lymphocyte_likeness"]] = 1
    found = assess(model, *low_grade(2), infiltrate)
    assert (found.label is None) == (found.quantities["median_area"].value is None) == stopped
    assert [flag.name for flag in found.flags] == ["scale"] * stopped


def test_lymphocytes_far_from_the_librarys_own_stop_the_suggestion():
    def infiltrate(area):
        made = field(990, area, kind="lymphocyte")
        made.measurements.values[:, COLUMNS["lymphocyte_likeness"]] = 1
        made.measurements.values[:, COLUMNS["area"]] = area
        return made

    cases = library()
    for case in cases:
        case.fields.append(infiltrate(16))
    model = DEFAULT.fit(cases)
    assert assess(model, *low_grade(2), infiltrate(19)).label == "low grade"
    assert "27 µm² here and 16 in the library" in assess(model, *low_grade(2), infiltrate(27)).reason


def test_classes_that_overlap_are_seldom_suggested_and_seldom_wrongly():
    model = DEFAULT.fit(library({"low grade": 48, "high grade": 52}, patients=40))
    found = [assess(model, field(1000 + n, (48, 52)[n % 2])) for n in range(200)]
    forced = [max(each.scores, key=each.scores.get) == [*AREAS][n % 2] for n, each in enumerate(found)]
    suggested = [right for right, each in zip(forced, found, strict=True) if each.label]
    # So few answers show 5% only to within about as much again.
    assert 30 < len(suggested) < 160 and np.mean(forced) < 0.85 and np.mean(suggested) > 0.9


def test_evidence_is_dropped_where_the_value_lies_nearer_another_classes_range():
    ranges = {"low": (1.0, 1.2, 1.54), "high": (1.6, 1.7, 1.9)}  # 1.55 is nearer the median of high
    assert not agrees_with_its_ranges(Evidence("elongation", "", 1.55, 1, "high", ranges))
    assert agrees_with_its_ranges(Evidence("elongation", "", 1.62, 1, "high", ranges))
