import msgspec
import numpy as np

from station.bus.live import LiveFrame
from station.casework.preview import FAILURES_ALLOWED, Preview
from station.imaging.frame import Frame
from station.imaging.quality import judge
from station.settings import Settings
from station.workflows.registry import build_slide, build_workflow

slide = build_slide("tissue")
frame = Frame(slide.view(0, 0, 320, 240, slide.mpp), slide.mpp)
workflow = build_workflow("tissue", Settings())


def test_repeated_failures_suspend_outlines_and_keep_the_picture():
    preview, good = Preview(), LiveFrame(frame, judge(frame), "tissue")
    bad = msgspec.structs.replace(good, frame=Frame(np.zeros((64, 64, 4), np.uint8), slide.mpp))
    assert preview.analyse(good, workflow).count > 10
    for _ in range(FAILURES_ALLOWED):
        assert not preview.suspended
        preview.analyse(bad, workflow)
    view = preview.analyse(good, workflow)
    assert preview.suspended and view.outlines is None and view.jpeg


def test_an_unknown_scale_stays_unknown_in_the_view():
    preview, live = Preview(), LiveFrame(Frame(frame.rgb), judge(frame), "tissue")
    first, second = preview.analyse(live, workflow), preview.analyse(live, workflow)
    assert first.mpp is second.mpp is None
    assert first.count == second.count > 10
