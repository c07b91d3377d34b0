"""Real films as laboratories bring them. None of these pictures was trained on."""

import cv2
import numpy as np
import pytest

from benchmarks.smear import measured, unseen
from benchmarks.smear_finding import WORKFLOW, finding
from benchmarks.smear_types import cells_of, judged
from station.imaging.frame import Frame
from station.workflows.smear import columns, lighting
from training.public_data import read, rows


def reported(data, name):
    return measured(WORKFLOW, cv2.imread(str(data / "reported" / name), cv2.IMREAD_COLOR_RGB))


def test_deeply_stained_red_cells_are_not_leukocytes(data):
    assert reported(data, "red-cells-as-leukocytes.jpg").problem == "no leukocyte in view"


def test_a_close_film_on_green_glass_is_not_tissue(data):
    assert reported(data, "smear-called-tissue.png").categories("type") == ["lymphocyte"]


@pytest.mark.parametrize("name", ["smear-eyepiece", "precipitate"])
def test_a_black_surround_or_precipitate_changes_nothing(data, name):
    cells, twin = reported(data, f"{name}.jpg"), reported(data, f"{name}.clean.jpg")
    assert len(cells.ids) == len(twin.ids) == 1
    assert cells.column("cell_area") == pytest.approx(twin.column("cell_area"), rel=0.15)


def test_a_dark_cell_at_the_edge_is_no_surround():
    rgb = np.full((200, 300, 3), 220, np.uint8)
    assert lighting.lit_area(cv2.circle(rgb, (150, 0), 60, (10, 5, 30), -1)) is None


def test_a_cell_that_the_eyepiece_cuts_in_half_is_known_to_be_cut(data):
    rgb = read("blood/bcisc-fields", unseen("bcisc-fields")[0])
    x, y = measured(WORKFLOW, rgb).centres[0].astype(int).tolist()
    towards = 350 if x < 512 else -350
    cells = measured(WORKFLOW, rgb * cv2.circle(np.zeros_like(rgb), (x + towards, y), 360, (1, 1, 1), -1))
    assert not columns.whole(cells.values)[np.hypot(*(cells.centres - (x, y)).T).argmin()]


def test_a_section_is_never_a_basophil(data):
    rgb = cv2.imread(str(data / "grading/bladder/images/LP1_709420.jpg"), cv2.IMREAD_COLOR_RGB)
    assert "tissue section" in WORKFLOW.segment(Frame(rgb)).problem


@pytest.mark.parametrize("name", ["156_596466", "197_243770", "128_078209", "803_311186", "184_525737"])
def test_a_gland_seen_from_afar_is_not_one_large_cell(data, name):
    (row,) = (row for row in rows("grading/colon-ebhi") if name in row["path"])
    assert WORKFLOW.segment(Frame(read("grading/colon-ebhi", row))).problem


@pytest.mark.parametrize(("name", "least"), [("aslan", 0.9), ("eyepiece", 0.8)])
def test_leukocytes_are_found_in_other_films(data, name, least):
    figures = finding(name, rows("blood/aslan")[::2] if name == "aslan" else unseen(name)[:10])
    assert figures["found"] >= least * figures["leukocytes"]


def test_cells_are_named_with_no_library(data):
    figures = judged(WORKFLOW, cells_of(WORKFLOW, "raabin", unseen("raabin")[::6]))
    assert figures["accuracy"] > 0.85 and figures["wrong_class"] < 0.08


def test_blasts_go_to_review(data):
    table = [row for row in unseen("marrow") if row["label"] in ("blast", "eosinophil")]
    cells = cells_of(WORKFLOW, "marrow", table)
    assert judged(WORKFLOW, cells)["blasts_reviewed"] >= 0.9
