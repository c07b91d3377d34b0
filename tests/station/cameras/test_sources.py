import pytest

from station.cameras.sources import check_source, open_camera, source_name, stream_identity
from station.errors import StationError


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("rtsp://admin:hunter2@scope.example:554/live", "rtsp://scope.example:554"),
        ("rtsp://admin:hun@ter2@scope.example/live", "rtsp://scope.example"),
        ("http://scope.example/video?user=a&pwd=hunter2", "http://scope.example"),
        ("rtsp://[::1]:554/user=a_password=hunter2.sdp", "rtsp://[::1]:554"),
        ("rtsp://admin:12/hunter2@scope.example/", "network stream"),
        ("http://scope.example/?pwd=a@hunter2", "network stream"),
        ("admin:hunter2@scope.example/live", "a mistyped address"),
        ("/dev/video2", "device 2"),
        ("pictures", "pictures"),
    ],
)
def test_names_hold_no_password(source, name):
    assert source_name(source) == name


@pytest.mark.parametrize(
    "source",
    [
        "",
        "sim:big",
        "sim:9x9",
        "rtsp://",
        "rstp://a:hunter2@x/",
        "rtsp:/a:hunter2@x/",
        "field.png",
        "gone.svs",
    ],
)
def test_a_source_that_can_never_work_is_refused(source):
    for attempt in (check_source, open_camera):
        with pytest.raises(StationError) as refused:
            attempt(source)
        assert "hunter2" not in str(refused.value)


def test_a_slide_file_is_a_microscope(data):
    camera = open_camera(str(next(data.glob("slides/*.svs"))))
    assert camera.name == "virtual microscope" and camera.read().mpp == pytest.approx(0.5, abs=0.01)


def test_the_simulator_takes_a_size_and_a_workflow():
    large, smear = open_camera("sim:1920x1080").read(), open_camera("sim", "smear").read()
    assert large.rgb.shape == (1080, 1920, 3) and large.mpp == 0.25
    assert (open_camera("sim").read().mpp, open_camera("sim:64x64/0.5").read().mpp) == (0.25, 0.5)
    assert smear.rgb.shape == (576, 768, 3) and smear.mpp < 0.5


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:{password}@scope.example:554/channels/{stream}",
        "http://scope.example/video?user=a&pwd={password}&channel={stream}",
        "http://scope.example/video?channel={stream}&access_token={password}",
        "rtsp://scope.example:554/user=a_password={password}_channel={stream}.sdp",
    ],
)
def test_each_stream_has_an_identity_that_owes_nothing_to_its_password(address):
    first, same, second = (
        stream_identity(address.format(password=password, stream=stream))
        for password, stream in (("hunter2", 1), ("new_word", 1), ("hunter2", 2))
    )
    assert first == same != second and first.startswith(source_name(address.format(password="x", stream=1)))
