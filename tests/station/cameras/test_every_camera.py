import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from station.cameras.protocol import CameraLost


def on(*names):
    return pytest.mark.parametrize("rig", names, indirect=True)


def blue(frame):
    return frame.rgb[..., 2].mean()


def until_lost(camera):
    with pytest.raises(CameraLost) as lost:
        for _ in range(100):
            camera.read()
    return str(lost.value)


@on("sim", "folder", "file", "mjpeg", "rtsp", "micro-manager")
def test_frames_are_rgb_and_from_after_the_asking(rig, connect, next_frame):
    rig.plug()
    camera = connect(rig.source)
    next_frame(camera)
    for pause_s in (0, 0.3, 0):
        time.sleep(pause_s)
        asked = time.monotonic()
        frame = camera.read()
        assert asked <= frame.taken <= time.monotonic()
        assert frame.rgb.dtype == np.uint8 and frame.rgb.shape[2] == 3 and frame.rgb.flags.c_contiguous
        assert frame.simulated == (rig.source == "sim")
        assert frame.simulated or frame.objective or frame.rgb[..., 0].mean() > blue(frame) + 80


@on("folder", "file", "mjpeg", "rtsp", "micro-manager")
def test_a_camera_that_is_absent_at_first_is_found(rig, connect, next_frame):
    camera = connect(rig.source)
    with pytest.raises(CameraLost, match=r"camera lost|still starting"):
        camera.read()
    rig.plug()
    assert next_frame(camera).rgb.any()


@on("folder", "mjpeg", "rtsp")
def test_unplugged_and_plugged_in_again(rig, connect, next_frame):
    rig.plug()
    camera = connect(rig.source)
    next_frame(camera)
    rig.unplug()
    assert rig.password not in until_lost(camera)
    rig.plug()
    assert next_frame(camera).rgb.any()


@on("mjpeg")
@pytest.mark.parametrize("fault", ["stalled", "frozen"])
def test_a_stalled_or_frozen_stream_is_lost_and_comes_back_with_the_new_view(rig, fault, connect, next_frame):
    rig.plug()
    camera = connect(rig.source)
    next_frame(camera)
    rig.state = fault
    until_lost(camera)
    with pytest.raises(CameraLost):  # reconnecting does not make the old picture new
        camera.read()
    rig.blue, rig.state = 120, "running"
    assert blue(next_frame(camera)) == pytest.approx(120, abs=5)


@on("mjpeg")
def test_a_slow_reader_gets_the_present_view(rig, connect, next_frame):
    rig.plug()
    camera = connect(rig.source)
    next_frame(camera)
    time.sleep(1)
    rig.blue = 120
    time.sleep(0.5)
    assert blue(camera.read()) == pytest.approx(120, abs=5)


@on("mjpeg")
def test_a_web_proxy_is_not_used(rig, connect, next_frame, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent_proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{silent_proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        rig.plug()
        assert next_frame(connect(rig.source)).rgb.any()


@on("file")
def test_a_video_file_loops_no_faster_than_its_rate(rig, connect, next_frame):
    rig.plug()
    camera = connect(rig.source)
    frames = [next_frame(camera) for _ in range(25)]
    assert (np.diff([blue(frame) for frame in frames]) < -20).any()
    assert frames[-1].taken - frames[0].taken > 20 / 20


@on("mjpeg", "rtsp")
@pytest.mark.parametrize("right", [True, False])
def test_the_password_is_never_shown(rig, right):
    """In a process of its own, with all logging turned up, that ends without closing the camera."""
    rig.plug()
    script = """if True:
        import logging, sys
        from station.cameras.sources import open_camera
        logging.basicConfig(level=logging.DEBUG)
        camera = open_camera(sys.argv[1])
        print(camera.name)
        for _ in range(int(sys.argv[2])):
            try:
                print(camera.read().notes, "seen")
                break
            except Exception:
                logging.exception("no frame")
    """
    source = rig.source if right else rig.source.replace("admin", "nobody")
    loud = os.environ | {
        "OPENCV_LOG_LEVEL": "DEBUG",
        "OPENCV_FFMPEG_LOGLEVEL": "56",
        "OPENCV_VIDEOIO_DEBUG": "1",
    }
    command = [sys.executable, "-c", script, source, "15" if right else "1"]
    done = subprocess.run(command, env=loud, capture_output=True, text=True, check=True)
    assert "127.0.0.1" in done.stdout and ("seen" in done.stdout) == right
    assert rig.password not in done.stdout + done.stderr


@on("micro-manager")
@pytest.mark.parametrize("pixels", ["8bit", "16bit", "32bitRGB", "64bitRGB"])
def test_micro_manager_gives_objective_scale_and_stage(rig, pixels, connect, next_frame):
    rig.text = rig.text.replace("Mode,Noise", "Mode,Artificial Waves").replace(
        "Startup,Objective,Label,Nikon 10X S Fluor", "Startup,Objective,Label,Nikon 40X Plan Fluor ELWD"
    )
    rig.text = rig.text.replace("Startup,Camera,BitDepth,16", f"Startup,Camera,PixelType,{pixels}")
    rig.plug()
    frame = next_frame(connect(rig.source))
    assert (frame.objective, frame.mpp, frame.stage_um) == ("Nikon 40X Plan Fluor ELWD", 0.25, (0, 0))
    assert 5 < frame.rgb.mean() < 250 and frame.rgb.std() > 2
    assert (frame.rgb[..., 0] != frame.rgb[..., 2]).any() == ("RGB" in pixels)


@on("micro-manager")
def test_micro_manager_keeps_no_log_and_quotes_no_setting(rig, tmp_path):
    rig.text += f"Property,Camera,Mode,rtsp://admin:{rig.password}@127.0.0.1/\n"
    rig.plug()
    script = """if True:
        import logging, sys
        from station.cameras.sources import open_camera
        camera, message = open_camera(sys.argv[1]), "starting"
        while "starting" in message:
            try:
                camera.read()
                break
            except Exception as error:
                message = str(error)
        print(message, logging.getLogger().level)
    """
    home = tmp_path / "home"
    home.mkdir()
    private = os.environ | {"HOME": str(home), "XDG_DATA_HOME": str(home)}
    done = subprocess.run(
        [sys.executable, "-c", script, rig.source], env=private, capture_output=True, text=True
    )
    assert "does not work in Micro-Manager" in done.stdout and done.stdout.endswith(" 30\n")
    assert rig.password not in done.stdout and not done.stderr and done.returncode == 0
    assert not [path for path in home.rglob("*") if path.is_file()]
