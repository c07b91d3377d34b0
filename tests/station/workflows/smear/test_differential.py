"""The differential, its flags, and which cells are sent for review."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from station.errors import StationError
from station.settings import load_settings
from station.workflows.protocol import Specimen
from station.workflows.smear import columns
from station.workflows.smear.cell_types import OUTPUTS, WHITE
from station.workflows.smear.declaration import DECLARATION
from station.workflows.smear.differential import exact_limits
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.workflow import build
from tests.station.workflows.smear.made_up import field

MIXED = ["neutrophil"] * 42 + ["lymphocyte"] * 28 + ["erythroblast"] * 20 + ["platelet"] * 10
NORMAL = ["neutrophil"] * 65 + ["lymphocyte"] * 35


def assessed(kinds, corrections=(), wbc=None, **configured):
    cells = field(kinds) if isinstance(kinds, list) else kinds
    cells.corrections = dict(enumerate(corrections, 1))
    workflow = build(msgspec.convert(configured, SmearSettings))
    return workflow.assess(Specimen([cells], inputs={"wbc": wbc} if wbc else {}), None)


def flags(result):
    return {flag.name: flag.text for flag in result.flags}


def test_only_white_cells_make_the_total():
    result = assessed(MIXED)
    values = {name: quantity.value for name, quantity in result.quantities.items()}
    assert list(values) == ["leukocytes", *WHITE, "unidentified", "nrbc_per_100_wbc"]
    assert (result.count, values["leukocytes"], values["neutrophil"], values["blast"]) == (70, 70, 60, 0)
    assert values["nrbc_per_100_wbc"] == pytest.approx(200 / 7)
    assert (result.label, result.headline) == (None, "Differential of 70 leukocytes")
    assert flags(result) == {"nrbc": "20 nucleated red cells", "short_count": "only 70 of 100 white cells"}


@pytest.mark.parametrize(
    ("count", "total", "limits"), [(0, 100, (0, 3.6)), (5, 100, (1.6, 11.3)), (10, 200, (2.4, 9.0))]
)
def test_the_limits_are_rumkes(count, total, limits):
    row = assessed(["monocyte"] * count + ["neutrophil"] * (total - count)).quantities["monocyte"]
    assert (row.low, row.high) == pytest.approx(limits, abs=0.05)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 400), st.integers(1, 400))
def test_each_limit_leaves_two_and_a_half_per_cent_beyond_it(count, rest):
    low, high = exact_limits(count, count + rest)
    assert binom.sf(count - 1, count + rest, low) == pytest.approx(0.025)
    assert binom.cdf(count, count + rest, high) == pytest.approx(0.025)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.sampled_from([*DECLARATION.type_names, "band", "wbc", "leukocytes", "plasma cell"]), min_size=1
    )
)
def test_the_rows_add_up_whatever_people_call_the_cells(labels):
    result = assessed(["lymphocyte"] * len(labels), labels, wbc=8)
    rows = [row for row in result.quantities.values() if row.group == "Differential" and row.unit == "%"]
    assert sum(row.count for row in rows) == result.count == result.quantities["leukocytes"].value
    assert sum(row.value or 0 for row in rows) == pytest.approx(100 * bool(result.count))
    assert not any(cell.review for cell in result.objects)
    assert result.quantities["wbc"].value == 8


def test_a_typed_wbc_gives_absolute_counts_corrected_for_nucleated_red_cells():
    rows = assessed(MIXED, wbc=9).quantities
    assert (rows["wbc_corrected"].value, rows["wbc_corrected"].normal) == (pytest.approx(7), (4, 11))
    assert (rows["neutrophil_absolute"].value, rows["neutrophil_absolute"].normal) == (
        pytest.approx(4.2),
        (2, 7),
    )
    assert {*rows} == {*DECLARATION.quantities}
    for rows in (
        assessed(MIXED, wbc=9, wbc_includes_nrbc=False).quantities,
        assessed(MIXED[:72], wbc=9).quantities,
    ):
        assert "wbc_corrected" not in rows
        assert rows["neutrophil_absolute"].value == pytest.approx(5.4)


def test_the_usual_names_are_known_and_the_laboratory_explains_its_own():
    own = ["Band", "Myeloblasts", "NRBC", "smudge", "Gumprecht", "kernhaltig", "Reizform", "LUC"]
    roles = {"gumprecht": "not counted", "Kernhaltig": "nrbc", "Reizform": "white cell"}
    result = assessed(["monocyte"] * 8, own, roles=roles)
    counts = {name: row.count for name, row in result.quantities.items() if row.count}
    assert counts == dict.fromkeys(["neutrophil", "Band", "blast", "Myeloblasts", "Reizform", "LUC"], 1) | {
        "nrbc_per_100_wbc": 2
    }
    assert (result.count, result.flags[0].text) == (4, "1 blast")
    assert [warning[:5] for warning in result.warnings] == ["'LUC'"]


def test_a_normal_count_has_no_flag_and_nothing_to_review():
    result = assessed(NORMAL)
    assert (result.flags, [cell for cell in result.objects if cell.review]) == ([], [])


@pytest.mark.parametrize(
    ("kind", "count", "name", "setting"),
    [
        ("blast", 1, "blasts", "blasts"),
        ("immature granulocyte", 2, "immature_granulocytes", "immature_percent"),
        ("erythroblast", 1, "nrbc", "nrbc_per_100_wbc"),
        ("damaged", 12, "unidentified", "unidentified_percent"),
    ],
)
def test_each_flag_has_a_threshold_and_sends_its_cells_for_review(kind, count, name, setting):
    kinds = [kind] * count + NORMAL
    result = assessed(kinds)
    assert list(flags(result)) == [name]
    assert [cell.object for cell in result.objects if cell.review] == list(range(1, count + 1))
    assert not assessed(kinds[1:]).flags
    assert not assessed(kinds, flags={setting: 50}).flags
    accepted = assessed(kinds, [cell.label for cell in result.objects[:count]])
    assert accepted.flags == result.flags
    assert not any(cell.review for cell in accepted.objects)


def test_a_lymphoid_cell_that_is_large_or_like_a_blast_goes_to_review():
    cells = field(["lymphocyte"] * 6 + NORMAL)
    cells.measurements.values[:3, columns.NUCLEUS_UM2] = 130
    cells.measurements.values[3:6, columns.CHANCES] = [
        {"lymphocyte": 0.8, "blast": 0.2}.get(name, 0) for name in OUTPUTS
    ]
    result = assessed(cells)
    assert [cell.label for cell in result.objects if cell.review] == ["lymphocyte"] * 3 + ["unidentified"] * 3
    assert flags(result) == {"abnormal_lymphoid": "6 large or abnormal lymphoid cells"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("roles: {LUC: whit cell}", "role of 'LUC'"),
        ("intervals_percent: {monocyte: [9, 2]}", "must run upwards"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, words):
    (tmp_path / "config.yaml").write_text(f"smear:\n  {text}\n")
    with pytest.raises(StationError, match=words):
        load_settings(tmp_path / "config.yaml")
