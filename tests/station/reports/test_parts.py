import csv
import re

import numpy as np
import pytest
import shapely
import shapely.geometry
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import binary_fill_holes
from sklearn.metrics import roc_auc_score

from station.imaging.outlines import trace
from station.reports import plots
from station.reports.qupath import pixel_edges
from station.reports.tables import cell
from station.workflows.learning import metrics
from station.workflows.learning.validation_result import HeldOut


@settings(derandomize=True, deadline=None)
@given(st.text("=+-@;,'\" \t\na1", max_size=12))
def test_no_text_becomes_a_formula_whatever_the_separator(text):
    (read,) = next(csv.reader([cell(text)]))
    assert read.replace("'", "") == text.replace("'", "")
    assert not any(part.lstrip('" ').startswith(tuple("=+-@")) for part in re.split("[;\t\n]", read))


def test_numbers_are_bare():
    assert [cell(value) for value in (-1.5, -3, float("nan"), None, True)] == ["-1.5", "-3", "", "", "true"]


@pytest.mark.parametrize("seed", range(40))
def test_ragged_shapes_give_valid_polygons_of_exactly_their_pixels(seed):
    mask = np.random.default_rng(seed).random((9, 9)) < 0.35 + seed / 100
    rings = [ring for _, piece in trace(mask.astype(np.int32)).polygons() for ring in pixel_edges(piece)]
    shape = shapely.geometry.shape({"type": "MultiPolygon", "coordinates": [[ring] for ring in rings]})
    rows, columns = np.indices(mask.shape) + 0.5
    assert shape.is_valid and all(part.exterior.is_ccw for part in shape.geoms)
    assert np.array_equal(shapely.contains_xy(shape, columns, rows), binary_fill_holes(mask))
    assert shape.area == binary_fill_holes(mask).sum()


def test_curves_agree_with_the_figures_beside_them():
    random = np.random.default_rng(0)
    truth = (random.random(200) < 0.3).astype(int)
    second = (random.integers(0, 8, 200) + 3 * truth) / 10.5
    scores = np.column_stack([1 - second, second])
    held_out = [
        HeldOut(0, "ab"[known], None, "ab"[row.argmax()], dict(zip("ab", row, strict=True)))
        for known, row in zip(truth, scores, strict=True)
    ]
    across, up = np.array(plots.roc_curve(held_out, "b")).T
    assert np.trapezoid(up, across) == pytest.approx(roc_auc_score(truth, second), abs=0.002)
    stated, right, cases = np.array(plots.calibration_points(held_out, ["a", "b"])).T
    assert cases.sum() == 200
    gaps = np.abs(stated - right)
    assert gaps.min() <= metrics.calibration_error(truth, scores) <= gaps.max()


def test_calibration_weighs_every_class_the_same():
    common = [HeldOut(0, "a", "a", "a", {"a": 0.9, "b": 0.1})] * 9
    rare = [HeldOut(0, "b", "a", "a", {"a": 0.9, "b": 0.1})]
    assert plots.calibration_points(common + rare, ["a", "b"]) == [pytest.approx((0.9, 0.5, 10))]
