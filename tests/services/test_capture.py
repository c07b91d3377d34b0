"""The capture service with a simulated microscope and with a watched folder."""

import os
import signal
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from station.bus.live import LEASE_S, LiveView
from station.casework.frames import load_frame
from station.errors import StationError
from station.imaging.decode import read_picture
from station.imaging.encode import encode_png
from tests.running import Station, draw_field, until


@pytest.fixture(scope="module")
def microscope(tmp_path_factory):
    config = "voice: {enabled: false}\ntissue: {enough_nuclei: 350}"
    with Station(tmp_path_factory.mktemp("home"), config) as station:
        yield station.train_on_drawings().start("sim:768x576/0.5")


def test_live_frames_flow_only_under_a_lease_and_are_never_stored(microscope):
    before = list(microscope.home.pictures.glob("*/*"))
    with closing(microscope.client.follow(live=True)) as messages:
        view = next(each for each in messages if isinstance(each, LiveView) and each.count)
        assert view.simulated and view.jpeg.startswith(b"\xff\xd8") and view.outlines.ids.max() == view.count
        until(lambda: next(messages) and microscope.client.status().live_fps > 0, every_s=0)
    until(lambda: microscope.client.status().live_fps == 0, 5 * LEASE_S)
    assert list(microscope.home.pictures.glob("*/*")) == before


def test_a_capture_is_of_the_moment_of_asking_or_is_refused(microscope):
    microscope.send("new_case", "M-1")
    until(lambda: microscope.send("capture", moment=time.monotonic() - 2))
    with pytest.raises(StationError, match="moment of asking is gone"):
        microscope.send("capture", moment=time.monotonic() - 30)
    os.kill(pid := microscope.pid("capture"), signal.SIGKILL)
    with pytest.raises(StationError, match="moment of asking is gone"):
        microscope.send("capture", moment=time.monotonic() - 1)  # sent during the restart
    assert microscope.pid("capture") != pid
    assert len(microscope.record().fields) == 1


def test_automatic_capture_stops_at_enough_and_simulated_data_stays_apart(microscope, tmp_path):
    microscope.send("new_case", "M-2")
    microscope.send("automatic_on")
    until(lambda: microscope.record().assessment.count >= 350, 120)
    until(lambda: not microscope.client.status().of("capture").values["automatic"])
    view = microscope.record()
    assert view.case.simulated and len(view.fields) > 1
    assert not any(field.quality.problem for field in view.fields)
    with pytest.raises(StationError, match="simulated and real fields"):
        microscope.capture(*draw_field(tmp_path / "real.png"))
    microscope.send("sign", "high grade")
    with pytest.raises(StationError, match="simulated and real cases"):
        microscope.send("promote")


def test_automatic_capture_does_not_carry_over_to_the_next_case(microscope):
    microscope.send("new_case", "M-3")
    microscope.send("automatic_on")
    until(lambda: microscope.client.status().of("capture").values["automatic"])
    microscope.send("new_case", "M-4")
    until(lambda: not microscope.client.status().of("capture").values["automatic"])
    assert microscope.record().fields == []


def test_a_stalled_viewer_does_not_grow_the_publisher(tmp_path):
    from station.bus.sockets import Bus
    from station.imaging.frame import Frame

    with closing(Bus(tmp_path)) as bus:
        out, stalled = bus.newest_out("views"), bus.newest_in("views", Frame)
        picture, before = np.zeros((1000, 1000, 3), np.uint8), psutil.Process().memory_info().rss
        for number in range(300):
            out.send(Frame(picture, taken=number))
            time.sleep(0.002)
        assert psutil.Process().memory_info().rss - before < 100e6
        assert stalled.take(5).taken > 250


def test_the_watched_folder_takes_each_file_once_and_never_guesses_its_case(station, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    whole = draw_field(tmp_path / "whole.png")[0].read_bytes()

    def sources():
        return [field.source for field in station.record().fields]

    station.start(folder).send("new_case", "W-1")
    (folder / "slow é.PNG").write_bytes(whole[:5000])
    time.sleep(1)
    assert sources() == []
    (folder / "slow é.PNG").write_bytes(whole)
    until(lambda: sources() == ["slow é.PNG"])
    station.stop()
    draw_field(folder / "while down.png", seed=2)
    station.start(folder)
    until(lambda: station.client.status().of("capture").values["waiting"] == 1)
    assert sources() == ["slow é.PNG"]
    station.send("take_waiting")
    until(lambda: sources() == ["slow é.PNG", "while down.png"])
    os.kill(station.pid("capture"), signal.SIGKILL)
    draw_field(folder / "during a restart.png", seed=3)
    until(lambda: sources() == ["slow é.PNG", "while down.png", "during a restart.png"])


def test_calibration_is_bound_to_each_field_by_objective(station, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    even = read_picture(draw_field(tmp_path / "even.png")[0]).rgb
    lamp = np.linspace(0.6, 1, even.shape[1])[:, None] * (1, 0.9, 0.7)
    (tmp_path / "blank.png").write_bytes(encode_png((np.full_like(even, 240) * lamp).astype(np.uint8)))
    station.start(folder).send("new_case", "W-2")
    station.run("calibrate", "scale", "x40", "--mpp", "0,25")
    station.run("calibrate", "scale", "20", "--mpp", "0.5")
    station.run("objective", "20×")
    station.run("calibrate", "blank", tmp_path / "blank.png")
    for number, objective in enumerate(("20", "40", "10"), 1):
        station.send("objective", objective)
        (folder / f"{number}.png").write_bytes(encode_png((even * lamp).astype(np.uint8)))
        until(lambda number=number: len(station.record().fields) == number)
    fields = station.record().fields
    assert [(field.objective, field.mpp) for field in fields] == [("20", 0.5), ("40", 0.25), ("10", None)]
    errors = [
        np.abs(load_frame(station.store.pictures, field).rgb - even.astype(int)).mean() for field in fields
    ]
    assert errors[0] < 2 and errors[1] > 20


def test_a_missing_camera_is_a_state_and_files_still_work(station, tmp_path):
    station.start(tmp_path / "unplugged.avi").send("new_case", "W-3")
    until(lambda: station.client.status().of("capture").values["camera_lost"])
    assert station.run("status").returncode == 0
    with pytest.raises(StationError, match="camera lost"):
        station.send("capture")
    station.capture(*draw_field(tmp_path / "field.png"))
    assessment = station.record().assessment
    assert assessment.count > 30 and assessment.label is None and "library" in assessment.reason
