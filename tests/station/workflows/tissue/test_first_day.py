"""Quantities and galleries, which need no library."""

import numpy as np
import pytest
from scipy import stats

from station.workflows.tissue.declaration import DECLARATION
from station.workflows.tissue.features import COLUMNS
from station.workflows.tissue.limits import count_limits
from tests.station.workflows.tissue.made_up import DEFAULT, assess, field


def areas(*fields):
    return np.concatenate([each.measurements.values[:, COLUMNS["area"]] for each in fields])


def test_quantities_are_over_the_epithelial_nuclei_of_all_fields():
    tumour, infiltrate = [field(1, 50, 101), field(2, 70, 40)], field(3, 20, 59, kind="lymphocyte")
    found = assess(None, *tumour, infiltrate)
    expected = {
        "median_area": np.median(areas(*tumour)),
        "area_sd": areas(*tumour).std(ddof=1),
        "ten_largest_area": np.sort(areas(*tumour))[-10:].mean(),
        "size_to_lymphocytes": np.median(areas(*tumour)) / np.median(areas(infiltrate)),
        "epithelial_share": 70.5,
        "lymphocytes_per_mm2": 59 / (200 * 200e-6),
    }
    for name, value in expected.items():
        quantity = found.quantities[name]
        assert quantity.value == pytest.approx(value, rel=1e-5) and quantity.low < value < quantity.high, name
    assert found.quantities["tumour_area"].value == pytest.approx(141 * 200e-6)
    assert tuple(found.quantities) == DECLARATION.quantities
    assert found.features["area_um2"] == pytest.approx(areas(*tumour).mean())
    assert found.features["area_p90_um2"] == pytest.approx(np.percentile(areas(*tumour), 90))
    assert [*found.features] == [column.key(0.5) for column in DEFAULT.features]
    largest = found.galleries[0].exhibits[0]
    assert (largest.field, largest.object) == (2, areas(tumour[1]).argmax() + 1) and found.worst_field == 2


def test_the_limits_hold_the_true_median_though_fields_differ():
    cases = [assess(None, *[field(100 * case + n, 50, 40) for n in range(12)]) for case in range(60)]
    held = [each.low <= 50 <= each.high for each in (case.quantities["median_area"] for case in cases)]
    assert np.mean(held) > 0.85 and all(case.quantities["median_area"].low > 46 for case in cases)


def test_without_a_scale_sizes_are_in_pixels_and_there_are_no_densities():
    found = assess(None, field(1, 50, mpp=None)).quantities
    assert found["median_area"].unit == "px²" and found["median_area"].value
    assert [found[name].value for name in ("tumour_area", "lymphocytes_per_mm2")] == [None, None]


def test_only_mitoses_that_a_person_accepts_count():
    one = field(1, 50, 100)
    one.measurements.values[:3, COLUMNS["mitosis"]] = 0.6, 0.9, 0.8
    found = assess(None, one)
    assert [each.object for each in found.galleries[-1].exhibits] == [2, 3, 1]
    assert found.galleries[-1].mark == "mitosis" and found.quantities["mitoses_per_mm2"].value is None
    one.marks = {"mitosis": {2: True, 3: False, 50: True}}
    found = assess(None, one)
    assert [each.object for each in found.galleries[-1].exhibits] == [2, 3, 1, 50]
    mitoses = found.quantities["mitoses_per_mm2"]
    assert (mitoses.count, mitoses.value) == (2, pytest.approx(2 / (100 * 200e-6)))


@pytest.mark.parametrize("count", [0, 1, 5, 300])
def test_the_limits_of_a_count_are_poissons(count):
    exact = np.nan_to_num(stats.chi2.ppf([0.025, 0.975], [2 * count, 2 * count + 2]) / 2)
    assert count_limits(count) == pytest.approx(exact, rel=0.01, abs=0.02)


def test_every_shown_column_has_a_title_of_its_own_and_a_meaning():
    shown = {column.name: column for column in (*DEFAULT.columns, *DEFAULT.features) if column.shown}
    assert all(column.title and column.meaning for column in shown.values())
    assert len({column.title for column in shown.values()}) == len(shown)
