import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from station.bus.live import LiveFrame
from station.casework.live_outlines import divide
from station.casework.preview import FAILURES_ALLOWED, Preview
from station.imaging.frame import Frame
from station.imaging.outlines import trace
from station.imaging.quality import judge
from station.settings import Settings
from station.slides.tracker import Tracker
from station.workflows.registry import build_slide, build_workflow

MPP, WIDTH, HEIGHT = 0.5, 480, 320
canvas = build_slide("tissue", "high grade", 5).view(0, 0, 900, 640, MPP)
workflow = build_workflow("tissue", Settings())


class Viewer:
    """The two threads of the segmentation service. Outlining waits while `free` is clear."""

    def __init__(self, outliner):
        self.outliner, self.tracker, self.free = outliner, Tracker(), threading.Event()
        self.free.set()
        self.preview, self.frames, self.pixels = Preview(lambda: outliner.submit(self.outline)), 0, 0

    def outline(self):
        self.free.wait(30)
        if live := self.preview.wanted:
            self.preview.outline(live, self)

    def segment(self, frame):
        self.pixels += frame.rgb.size // 3
        return workflow.segment(frame)

    def live(self, x=0, y=0, mpp=MPP):
        self.frames += 1
        frame = Frame(canvas[y : y + HEIGHT, x : x + WIDTH].copy(), mpp, taken=self.frames / 30)
        return LiveFrame(frame, quality := judge(frame), "tissue", self.tracker.follow(frame, quality.tissue))

    def settled(self, *place, **scale):
        self.preview.show(self.live(*place, **scale))
        self.outliner.submit(int).result()
        return self.preview.show(self.live(*place, **scale))


@pytest.fixture
def viewer():
    with ThreadPoolExecutor(1) as outliner:
        yield Viewer(outliner)


def centres(outlines):
    return np.array([(polygon.min(0) + polygon.max(0)) / 2 for _, polygon in outlines.polygons()])


def test_frames_do_not_wait_for_outlines_and_carry_the_last_ones(viewer):
    first = dict(viewer.settled().outlines.polygons())
    viewer.free.clear()
    moved = dict(viewer.preview.show(viewer.live(90)).outlines.polygons())
    assert viewer.preview.wanted and 10 < len(moved) < len(first)
    assert all(np.abs(polygon + np.array([90, 0]) - first[id_]).max() <= 1 for id_, polygon in moved.items())
    viewer.free.set()


def test_a_sweep_outlines_only_new_tissue_and_ends_as_a_fresh_outlining_would(viewer):
    for step in range(5):
        view = viewer.settled(90 * step, 30 * step)
    assert viewer.pixels < 0.65 * 5 * WIDTH * HEIGHT
    swept, fresh = (
        centres(view.outlines),
        centres(trace(workflow.segment(viewer.live(360, 120).frame).labels)),
    )
    gaps = np.linalg.norm(swept[:, None] - fresh, axis=2)
    assert (gaps.min(0) < 3).mean() > 0.9 and (gaps.min(1) < 3).mean() > 0.95
    assert (gaps < 3).sum(0).max() == 1  # none twice


def test_outlines_of_another_place_are_never_shown(viewer):
    viewer.settled()
    viewer.free.clear()
    assert viewer.preview.show(viewer.live(420, 320)).outlines is None
    viewer.free.set()


@settings(derandomize=True, max_examples=50)
@given(st.integers(-50, 50), st.integers(-40, 40), st.integers(0, 90))
def test_the_known_part_and_the_strips_cover_a_view_once(x, y, margin):
    known, strips = divide(complex(x, y), 100, 80, margin)
    cover = np.zeros((80, 100), int)
    for region in (known, *(strip.core for strip in strips)):
        cover[region.slices] += 1
    assert (cover == 1).all()


def test_repeated_failures_suspend_outlines_and_keep_the_picture(viewer):
    assert viewer.settled().count > 10
    for _ in range(FAILURES_ALLOWED):
        assert not viewer.preview.suspended
        bad = Frame(np.zeros((64, 64, 4), np.uint8), MPP)
        viewer.preview.outline(msgspec.structs.replace(viewer.live(), frame=bad, track=None), workflow)
    view = viewer.settled()
    assert viewer.preview.suspended and view.outlines is None and view.jpeg


def test_an_unknown_scale_stays_unknown_in_the_view(viewer):
    first, second = viewer.settled(mpp=None), viewer.settled(60, mpp=None)
    assert first.mpp is second.mpp is None
    assert min(first.count, second.count) > 10
