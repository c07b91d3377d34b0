"""The real OpenCV, on a file that `v4l2.c` makes answer as a camera."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from station.cameras import devices
from station.cameras.devices import Device, list_devices
from station.cameras.protocol import CameraLost
from station.cameras.settings import CameraSettings
from station.imaging.encode import encode_jpeg

LINK = "v4l/by-id/usb-Scope_1234-video-index0"
USB_2 = "YUYV 640 480 30 YUYV 1920 1080 6 MJPG 640 480 30 MJPG 1920 1080 30"
PRELUDE = """
import json, os, sys
from pathlib import Path
from station.cameras import devices
devices.DEV = Path.cwd()
"""
READ = """
from station.cameras.protocol import CameraLost, CameraStarting
from station.cameras.settings import CameraSettings
from station.cameras.sources import open_camera
camera = open_camera(sys.argv[1], settings=CameraSettings(**json.loads(sys.argv[2])))
while True:
    try:
        rgb = camera.read().rgb
        sys.exit(print(json.dumps([camera.mode, camera.identity, rgb.shape[1], rgb.mean((0, 1)).tolist()])))
    except CameraStarting:
        pass
    except CameraLost as error:
        sys.exit(print(json.dumps(str(error))))
"""


@pytest.fixture(scope="module")
def dev(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("dev")
    source = Path(__file__).with_name("v4l2.c")
    subprocess.run([program("cc"), "-shared", "-fPIC", "-o", folder / "v4l2.so", source], check=True)
    for width, height in ((640, 480), (1920, 1080)):
        for turn in (0, 1):
            rgb = np.full((height, width, 3), (200, 110, 40), np.uint8)
            rgb[turn * 16 :: 32] //= 2
            (folder / f"MJPG-{width}-{turn}").write_bytes(encode_jpeg(rgb))
            (folder / f"YUYV-{width}-{turn}").write_bytes(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUYV).tobytes())
    (folder / "video2").touch()
    (folder / LINK).parent.mkdir(parents=True)
    (folder / LINK).symlink_to("../../video2")
    return folder


def run(dev, script, *arguments, modes=USB_2, start_s=0):
    driver = {"LD_PRELOAD": str(dev / "v4l2.so"), "CAMERA_MODES": modes, "CAMERA_START_S": str(start_s)}
    command = [sys.executable, "-c", PRELUDE + script, *arguments]
    return json.loads(subprocess.check_output(command, cwd=dev, env=os.environ | driver))


@pytest.mark.parametrize(
    ("modes", "settings", "best"),
    [
        (USB_2, {}, "MJPG 1920×1080 at 30 frames/s"),
        ("YUYV 640 480 30 MJPG 1920 1080 25", {}, "MJPG 1920×1080 at 25 frames/s"),
        ("YUYV 1920 1080 30 MJPG 1920 1080 60", {}, "YUYV 1920×1080 at 30 frames/s"),
        ("YUYV 640 480 15", {}, "YUYV 640×480 at 15 frames/s"),
        (USB_2, {"format": "yuy2"}, "YUYV 1920×1080 at 6 frames/s"),
        (USB_2, {"size": "640 × 480"}, "YUYV 640×480 at 30 frames/s"),
    ],
)
def test_the_best_mode_is_taken_and_reported(dev, modes, settings, best):
    mode, identity, width, colour = run(dev, READ, "2", json.dumps(settings), modes=modes)
    assert mode == best and f" {width}×" in mode
    assert colour == pytest.approx([197, 108, 39], abs=5)
    assert identity == str(dev / LINK)  # whatever number it has tomorrow


def test_a_mode_that_is_not_offered_is_not_replaced_in_silence(dev):
    assert "nearest is MJPG 1920×1080" in run(dev, READ, str(dev / LINK), '{"size": "2048x1536"}')


def test_the_doctor_waits_for_a_slow_camera(dev, station):
    station.home.config.write_text(f"source: {dev / LINK}\nvoice: {{enabled: no}}")
    script = """if True:
        from station.home import Home
        from station.upkeep.doctor import Doctor
        print(json.dumps({each.check: each.text for each in Doctor(Home.at(Path(sys.argv[1]))).examine()}))
    """
    said = run(dev, script, station.home.data, start_s=4)["camera"]
    assert said == f"{dev / LINK} gives pictures: MJPG 1920×1080 at 30 frames/s"


def test_a_device_that_is_closed_to_the_user_names_the_group(dev):
    script = """if True:
        import station.cameras.usb, station.cameras.sources
        os.close(os.open("video7", os.O_CREAT, 0))
        devices.DEV = Path()  # its parents may be closed to the other user
        os.chmod(".", 0o755)
        if not os.geteuid():
            os.seteuid(65534)
    """.rstrip(" ")
    assert "usermod -aG video" in run(dev, script + READ, "7", "{}")


def test_a_path_by_id_is_a_camera_even_while_unplugged(dev, connect, monkeypatch):
    monkeypatch.setattr(devices, "DEV", dev)
    camera = connect(dev / "v4l/by-id/usb-Other-video-index0")
    with pytest.raises(CameraLost, match="is not plugged in"):
        camera.read()
    assert camera.identity.endswith("usb-Other-video-index0")


def test_devices_are_listed_by_lasting_names_without_their_metadata_nodes(dev, tmp_path, monkeypatch):
    for number, index in ((10, 0), (2, 0), (3, 1)):
        (node := tmp_path / f"video{number}").mkdir()
        (node / "name").write_text("Scope camera\n")
        (node / "index").write_text(f"{index}\n")
    monkeypatch.setattr(devices, "VIDEO_DEVICES", tmp_path)
    monkeypatch.setattr(devices, "DEV", dev)
    assert list_devices() == [Device(str(dev / LINK), "Scope camera"), Device("10", "Scope camera")]


@pytest.mark.parametrize("wrong", [{"size": "1080p"}, {"size": "0x0"}, {"format": "motion jpeg"}])
def test_a_senseless_setting_is_refused(wrong):
    with pytest.raises(ValueError, match="such as"):
        CameraSettings(**wrong)
