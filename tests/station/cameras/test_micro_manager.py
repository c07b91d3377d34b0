"""The station only looks: Micro-Manager's real core and demo devices, watched through their own state."""

import time
from contextlib import closing

import pytest

from station.cameras import micro_manager
from station.cameras.sources import open_camera
from tests.running import until

pytestmark = pytest.mark.parametrize("rig", ["micro-manager"], indirect=True)
AT_REST, PRESET = "Nikon 40X Plan Fluor ELWD", "Nikon 10X S Fluor"  # where the demo nosepiece is, and is sent


@pytest.fixture
def cores(monkeypatch):
    """Each core that the camera has made."""
    made, make = [], micro_manager._quiet_core
    monkeypatch.setattr(micro_manager, "_quiet_core", lambda: made.append(make()) or made[-1])
    return made


def test_the_shutter_is_left_alone_and_glare_is_no_loss(rig, cores):
    rig.plug()
    with closing(open_camera(rig.source, start_up=True)) as camera:
        assert until(camera.read).objective == PRESET
        [core] = cores
        assert core.isSequenceRunning() and not core.getAutoShutter()
        core.setShutterOpen(False)
        until(lambda: camera.read() and "shutter closed" in camera.mode)
        core.setShutterOpen(True)
        core.setStateLabel("Objective", AT_REST)
        core.setExposure(100)
        core.setProperty("Camera", "Photon Flux", 5000)
        until(lambda: camera.read().rgb.min() == 255)
        end = time.monotonic() + 3
        while time.monotonic() < end:
            frame = camera.read()
            time.sleep(0.2)
        assert (frame.objective, frame.mpp) == (AT_REST, 0.25) and core.getShutterOpen() and cores == [core]


def test_reconnecting_sets_up_the_camera_and_moves_nothing(rig, cores):
    rig.text += "Property,Path,State,2\nConfigGroup,System,Startup,Camera,Exposure,33\n"
    rig.plug()
    with closing(open_camera(rig.source, start_up=True)) as camera:
        assert until(camera.read).objective == PRESET and cores[0].getState("Path") == 2
        cores[0].stopSequenceAcquisition()
        assert until(camera.read).objective == PRESET and len(cores) == 1  # a stall loads nothing
        cores[0].unloadDevice("XY")
        cores[0].unloadDevice("Objective")
        assert until(camera.read).objective == AT_REST
        assert cores[1].getState("Path") == 0 and "16 bits, 33 ms" in camera.mode
