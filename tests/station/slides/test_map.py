"""Tracking, placing and surveying, on a simulated stage."""

import io
from itertools import islice

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from station.casework import intake
from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.quality import judge
from station.record.map_file import write_map
from station.record.maps import view_on_map
from station.record.reader import read_record
from station.slides import atlas
from station.slides.pose import Pose
from station.slides.tracker import Tracker
from station.workflows.registry import build_slide, build_workflow
from tests.stage_video import StageCamera, hand_path, serpentine

MPP, SIZE = 0.5, (320, 240)


@pytest.fixture(scope="module")
def canvas():
    return build_slide("tissue", "high grade", 5).view(0, 0, 900, 640, MPP)


def crop(canvas, x, y, **facts):
    return Frame(np.ascontiguousarray(canvas[y : y + SIZE[1], x : x + SIZE[0]]), MPP, **facts)


def positions(desk):
    return [field.position_um for field in read_record(desk.store, "A-1").fields]


def followed(frames):
    tracker = Tracker()
    return [tracker.follow(frame, judge(frame).tissue) for frame in frames]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(-500, 500), st.floats(-500, 500), st.floats(0.2, 5), st.floats(-3, 3))
def test_a_pose_survives_becoming_a_placement_and_being_inverted(x, y, zoom, turn):
    pose = Pose(x, y, zoom, turn)
    assert Pose.from_placement(pose.placement(SIZE, (99, 77)))(3 + 4j) == pytest.approx(
        pose(3 + 4j), abs=1e-6
    )
    assert pose.inverse().after(pose)(3 + 4j) == pytest.approx(3 + 4j, abs=1e-6)


def test_the_tracker_follows_two_widths_a_second_through_dust_and_vignetting(canvas):
    camera = StageCamera(canvas, MPP, SIZE, hand_path([0, 560, 560 + 40j, 100 + 40j], 2 * SIZE[0], 0.1))
    tracks = followed(camera.frames())
    assert {track.run for track in tracks} == {1}
    assert abs(tracks[-1].corner - (100 + 40j)) * MPP < 2


def test_a_jump_or_blank_glass_breaks_the_track(canvas):
    glass = StageCamera(np.full_like(canvas, 235), MPP, SIZE, hand_path([0, 100], 300)).view(0)
    tracks = followed([crop(canvas, 0, 0), crop(canvas, 500, 390), Frame(glass, MPP), crop(canvas, 500, 390)])
    assert [track and track.run for track in tracks] == [1, 2, None, 3]


def test_files_are_placed_and_an_island_joins_later(desk, canvas):
    for x in (0, 440):
        desk.add(crop(canvas, x, 0))
    assert positions(desk) == [(80, 60), None]
    assert [each.title for each in read_record(desk.store, "A-1").maps] == [
        "Slide 1, part 1",
        "Slide 1, part 2",
    ]
    desk.add(crop(canvas, 220, 30))
    np.testing.assert_allclose(positions(desk), [(80, 60), (300, 60), (190, 75)], atol=0.5)
    desk.do("undo")
    assert positions(desk) == [(80, 60), None]


def test_a_loop_closes_through_a_turn_and_a_change_of_objective(desk, canvas):
    corners = [(0, 0), (200, 0), (400, 0), (400, 150), (400, 300), (200, 300), (0, 300), (0, 150)]
    for index, (x, y) in enumerate(corners):
        rgb = crop(canvas, x, y).rgb
        desk.add(Frame(np.ascontiguousarray(rgb[::-1, ::-1]) if index == 4 else rgb, MPP))
    desk.add(Frame(cv2.resize(canvas[60:180, 280:440], SIZE, interpolation=cv2.INTER_CUBIC), MPP / 2))
    expected = [((x + 160) * MPP, (y + 120) * MPP) for x, y in [*corners, (200, 0)]]
    np.testing.assert_allclose(positions(desk), expected, atol=1)


def test_a_stages_own_positions_join_fields_however_it_is_mounted(desk, canvas):
    for x, y in (0, 0), (200, 60), (560, 390):
        desk.add(crop(canvas, x, y, stage_um=(1000 - x * MPP, y * MPP)))
    desk.do("slide", "2")
    desk.add(crop(canvas, 0, 390, stage_um=(1000, 0)))
    *first_slide, other = positions(desk)
    np.testing.assert_allclose(first_slide, [(80, 60), (180, 90), (360, 255)], atol=0.5)
    assert other is None and read_record(desk.store, "A-1").maps[1].title == "Slide 2"


def test_a_placed_view_is_compared_only_with_its_neighbours(desk, monkeypatch):
    strip, compared = build_slide("tissue", "low grade", 1).view(0, 0, 200 * 14, SIZE[1], MPP), []
    for step in range(12):
        desk.add(crop(strip, 200 * step, 0))
    locate_all = atlas.locate_all
    monkeypatch.setattr(
        atlas, "locate_all", lambda new, others: compared.extend(others) or locate_all(new, others)
    )
    desk.add(crop(strip, 2400, 0))
    assert len(compared) == 2


def test_a_survey_counts_each_nucleus_once_and_finds_its_place_again(desk, canvas):
    sweep = serpentine(canvas.shape[1::-1], SIZE)
    desk.watch(StageCamera(canvas, MPP, SIZE, hand_path(sweep, 0.8 * SIZE[0])).frames(3), survey=True)
    record, workflow = desk.record(), build_workflow("tissue", desk.store.settings)
    whole = workflow.measure(frame := Frame(canvas, MPP), workflow.segment(frame))
    assert len(record.maps) == 1 and record.assessment.count == pytest.approx(len(whole.ids), rel=0.02)

    again = StageCamera(canvas, MPP, SIZE, hand_path([100 + 90j, 300 + 90j], SIZE[0] / 2))
    desk.watch([Frame(each.rgb, MPP, taken=1000 + each.taken) for each in again.frames(3)], survey=True)
    assert len(desk.record().fields) == len(record.fields)
    _, corners = view_on_map(record.maps, desk.navigator.view)
    assert corners[0] == pytest.approx((150, 45), abs=3)
    assert (
        desk.navigator.way_to(record.case, record.fields[0]) == "move the view 1 field left and 0.5 fields up"
    )


@pytest.mark.parametrize(("step_px", "row_px"), [(2, 100), (8, 60), (8, 130)])
def test_a_slow_sweep_of_rows_that_overlap_leaves_no_gap(desk, canvas, step_px, row_px):
    out = [(x, 0) for x in range(0, 480, 20)] + [(480, y) for y in range(0, row_px, 10)]
    back = [(x, row_px) for x in range(480, -1, -step_px)] + [(0, row_px)] * 6
    corners = out + back
    kept = desk.watch([crop(canvas, *each, taken=at / 10) for at, each in enumerate(corners)], survey=True)
    covered = np.zeros((row_px + SIZE[1], 480 + SIZE[0]), bool)
    for x, y in (corners[round(10 * taken)] for taken in kept):
        covered[y : y + SIZE[1], x : x + SIZE[0]] = True
    assert covered.mean() > 0.99 and len(kept) <= 9


def test_a_survey_waits_out_a_slight_blur(desk, canvas):
    sharp = [crop(canvas, x, 0, taken=x / 200) for x in range(0, 560, 20)]
    soft = [Frame(cv2.GaussianBlur(each.rgb, (0, 0), 0.85), MPP, taken=each.taken) for each in sharp[3:]]
    assert not any(judge(each).problem for each in soft)
    assert len(desk.watch([*sharp[:3], *soft], survey=True)) <= 2
    assert min(field.quality.focus for field in desk.record().fields) > max(
        judge(each).focus for each in soft
    )


@pytest.mark.parametrize(
    ("limit", "value", "words"), [("MAX_AREA_MM2", 0.01, "mm²"), ("MAX_GIGABYTES", 1e-5, "GB")]
)
def test_a_case_has_a_limit_of_area_and_of_disk(desk, canvas, monkeypatch, limit, value, words):
    monkeypatch.setattr(intake, limit, value)
    desk.intake.check_room(desk.store.cases.current())
    desk.add(crop(canvas, 0, 0))
    with pytest.raises(StationError, match=f"at most .* {words}"):
        desk.intake.check_room(desk.store.cases.current())


def test_the_map_file_is_a_pyramid_with_its_scale(desk, canvas):
    for x, y in islice(((x, y) for y in (0, 180) for x in (0, 250, 500)), 5):
        desk.add(crop(canvas, x, y))
    write_map(desk.store, read_record(desk.store, "A-1"), file := io.BytesIO())
    with tifffile.TiffFile(io.BytesIO(file.getvalue())) as tiff:
        assert tiff.is_ome and 'PhysicalSizeX="0.5"' in tiff.ome_metadata
        full, half = (level.asarray() for level in tiff.series[0].levels)
    assert (
        np.abs(np.subtract(full.shape, (420, 820, 3))).max() <= 1
        and half.shape[1] == (full.shape[1] + 1) // 2
    )
    assert np.abs(full[:230, :810].astype(int) - canvas[:230, :810]).mean() < 3
    assert (full[300:, 600:] == 240).all()
