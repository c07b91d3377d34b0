import re

import numpy as np
import pytest

from station.imaging.outlines import trace
from station.record.case_record import ObjectRecord
from tui.dashboard import blocks, sixels
from tui.dashboard.charts import histogram, span
from tui.dashboard.overlays import EXCLUDED, UNCOUNTED, Scene, Viewport, paint_scene, paint_tiles
from tui.dashboard.theme import BACKGROUND


def test_two_coloured_cells_are_drawn_exactly():
    ink, paper = (100, 20, 164), (244, 180, 220)
    wanted = np.where(np.hstack(list(blocks.SHAPES.values()))[..., None], ink, paper).astype(np.uint8)
    (strip,) = blocks.to_strips(wanted)
    assert strip.text == "".join(blocks.SHAPES)
    assert {(tuple(style.color.triplet), tuple(style.bgcolor.triplet)) for _, style, _ in strip} == {
        (ink, paper)
    }


def test_sixels_keep_the_rows_widths_and_select_each_colour_they_define():
    pixels = np.random.default_rng(0).integers(0, 256, (60, 50, 3), np.uint8)
    strips = sixels.to_strips(pixels, 5, 3)
    assert [strip.cell_length for strip in strips] == [5, 5, 5]
    defined = re.findall(r"#(\d+);2;\d+;\d+;\d+(?:#(\d+))?", strips[-1].text)
    width, height = sixels.cell_size()
    assert f'"1;1;{5 * width};{3 * height}' in strips[-1].text
    assert defined and all(colour == selected for colour, selected in defined)


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("zoom", [1, 4])
@pytest.mark.parametrize("shrunk", [1, 2])
def test_outlines_and_clicks_land_on_the_object(coarse, zoom, shrunk):
    labels = np.zeros((400, 600), np.int32)
    labels[300:340, 500:540] = 7
    rgb = np.where(labels[::shrunk, ::shrunk, None], (0, 0, 255), (255, 255, 255)).astype(np.uint8)
    view = Viewport.of(Scene(rgb, 600, 400, trace(labels), chosen=7), 200, 200, zoom)
    bare = paint_scene(Scene(rgb, 600, 400), view, 200, 200, coarse)
    scene = Scene(rgb, 600, 400, trace(labels))
    marked = np.argwhere((paint_scene(scene, view, 200, 200, coarse) != bare).any(axis=2)).mean(axis=0)
    y, x = blue = np.argwhere((bare == (0, 0, 255)).all(axis=2)).mean(axis=0)
    assert marked == pytest.approx(blue, abs=1)
    assert scene.object_at(*view.to_picture(x, y), reach=0) == 7
    assert scene.object_at(*view.to_picture(x - 50, y), reach=5) is None


def test_an_outline_has_the_records_colour_for_its_type_unless_it_does_not_count():
    labels = np.zeros((100, 400), np.int32)
    for number in range(1, 5):
        labels[30:70, 100 * number - 70 : 100 * number - 30] = number
    statuses = enumerate(("counted", "excluded", "counted before"), 1)  # the fourth is cut by the edge
    objects = {number: ObjectRecord(1, number, status, "giant") for number, status in statuses}
    scene = Scene(np.zeros((100, 400, 3), np.uint8), 400, 100, trace(labels), objects, {"giant": "#aa4499"})
    canvas = paint_scene(scene, Viewport.of(scene, 400, 100), 400, 100, coarse=False)
    assert list(map(tuple, canvas[30, 50::100])) == [(0xAA, 0x44, 0x99), EXCLUDED, UNCOUNTED, UNCOUNTED]


def test_tiles_leave_gaps_and_take_any_shape():
    pictures = [np.full((1, 90, 3), 200, np.uint8), None, np.full((70, 30, 3), 100, np.uint8)]
    gap = BACKGROUND[0]
    assert paint_tiles(pictures, [None] * 3, 3, 1, 8, 4)[0, :, 0].tolist() == [
        200,
        200,
        gap,
        gap,
        gap,
        gap,
        100,
        100,
    ]


def test_charts_on_paper():
    assert histogram(np.array([0, 0, 0, 0, 1.5, 9, np.nan]), (0, 4), 4, 2) == ["█   ", "█▄ ▄"]
    assert span(2, 4, 7, (0, 10), 10, "").plain == "┈┈├─●──┤┈┈"
    assert span(3, 3, 3, (3, 3), 3, "").plain == "●┈┈"
