from contextlib import closing

import pytest

from station.cameras.sources import open_camera
from station.casework.calibration import Calibrator
from tests.running import until


@pytest.mark.parametrize("rig", ["mjpeg"], indirect=True)
def test_two_streams_on_one_port_share_no_calibration_and_an_old_one_carries_over(rig, station):
    rig.plug()
    station.store.calibrations.change(f"http://127.0.0.1:{rig.port}", "", mpp=0.25, width=160)

    def scale_of(source):
        with closing(open_camera(source)) as camera:
            return Calibrator(station.store, camera).shot(until(camera.read)).frame.mpp

    sources = [rig.source, rig.source + "&channel=2", rig.source.replace("pwd=", "pwd=new")]
    assert [scale_of(source) for source in sources] == [0.25, None, 0.25]
    assert rig.password not in str(station.store.calibrations.all())
