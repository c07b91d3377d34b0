import msgspec

from station.cameras.simulated import SimulatedCamera
from station.imaging.frame import Frame
from station.imaging.quality import judge
from station.imaging.stillness import Stillness


def captures(views):
    """The numbers of the frames captured, at ten frames a second."""
    stillness = Stillness()
    frames = [msgspec.structs.replace(view, taken=number / 10) for number, view in enumerate(views)]
    return [number for number, frame in enumerate(frames) if stillness.update(frame, judge(frame))]


def test_one_sharp_capture_for_each_rest_of_the_simulated_stage(slide):
    camera = SimulatedCamera(slide, 384, 288, 0.5)
    views = [camera.frame_at(number / 10) for number in range(120)]
    taken = captures(views)
    assert [number // 40 for number in taken] == [0, 1, 2]
    assert all(judge(views[number]).focus > 0.75 for number in taken)


def test_a_creeping_stage_is_not_at_rest(slide):
    assert not captures(Frame(slide.view(step, 0, 768, 576, 0.5), 0.5) for step in range(25))


def test_flicker_and_tremor_are_still_one_rest(slide, photograph):
    views = (photograph(slide.view(step % 2 / 2, 0, 768, 576, 0.5), 1 - step % 3 / 20) for step in range(20))
    assert len(captures(Frame(rgb, 0.5) for rgb in views)) == 1


def test_blank_glass_is_never_captured(glass):
    assert not captures([Frame(glass)] * 15)
