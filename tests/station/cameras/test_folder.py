import io
import os
import time

import numpy as np
import pytest
from PIL import Image

from station.cameras import arrivals


def picture(level=100, kind="PNG"):
    stream = io.BytesIO()
    noise = np.random.default_rng(0).integers(0, 9, (120, 160, 3), np.uint8)
    Image.fromarray(noise + level).save(stream, kind)
    return stream.getvalue()


def collect(camera, count=1):
    found, deadline = [], time.monotonic() + 60
    while len(found) < count and time.monotonic() < deadline:
        time.sleep(0.02)
        found += camera.arrivals()
    return found


def names(found):
    return [arrival.path.name for arrival in found]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "share").mkdir()
    return tmp_path / "share"


@pytest.fixture
def camera(folder, connect):
    """Watching, with its first look at the folder behind it."""
    (folder / "first.png").write_bytes(picture())
    camera = connect(folder)
    assert [arrival.already_there for arrival in collect(camera)] == [True]
    return camera


def test_each_version_of_a_picture_comes_once_and_the_newest_is_the_view(folder, camera):
    for ignored in ("notes.txt", "._é 🔬.TIF", "field.png.part"):
        (folder / ignored).write_bytes(picture())
    for level in (50, 200):
        before = time.time()
        (folder / "é 🔬.TIF").write_bytes(picture(level, "TIFF"))
        [arrival] = collect(camera)
        status = (folder / "é 🔬.TIF").stat()
        assert (arrival.size, arrival.mtime_ns) == (status.st_size, status.st_mtime_ns)
        assert not arrival.already_there and arrival.earliest >= before - 0.02
        assert camera.read().rgb.min() == level
    arrival.path.unlink()
    (folder / "first.png").chmod(0o600)
    time.sleep(1)
    assert camera.read().rgb.min() == 100 and not camera.arrivals()


@pytest.mark.parametrize("padded", [False, True], ids=["growing", "given its full length first"])
def test_files_still_being_copied_wait(folder, camera, padded):
    files = {folder / f"slow.{kind.lower()}": picture(30, kind) for kind in ("PNG", "JPEG", "TIFF", "BMP")}
    for path, data in files.items():
        path.write_bytes(data[: len(data) // 2].ljust(len(data) * padded, b"\0"))
    (folder / "quick.png").write_bytes(picture(70))
    assert names(collect(camera)) == ["quick.png"]
    time.sleep(0.7)
    assert not camera.arrivals() and camera.read().rgb.min() == 70
    for path, data in files.items():
        path.write_bytes(data)
    assert {arrival.path for arrival in collect(camera, 4)} == set(files)


def test_a_file_that_stays_broken_is_handed_over_but_never_shown(folder, camera, monkeypatch):
    monkeypatch.setattr(arrivals, "BROKEN_AFTER_S", 0.6)
    (folder / "broken.png").write_bytes(picture(30)[:500])
    assert names(collect(camera)) == ["broken.png"]
    assert camera.read().rgb.min() == 100


def test_a_share_that_is_mounted_again_repeats_nothing_and_loses_nothing(folder, camera):
    away = folder.rename(folder.with_name("away"))
    folder.mkdir()  # the bare mount point
    (away / "meanwhile.png").write_bytes(picture())
    time.sleep(0.7)
    away.replace(folder)
    assert names(collect(camera)) == ["meanwhile.png"]
    (folder / "after.png").write_bytes(picture())
    assert names(collect(camera)) == ["after.png"]


def test_a_share_mounted_late_does_not_pass_its_old_files_for_new(folder, connect, monkeypatch):
    monkeypatch.setattr(arrivals, "CLOCK_GRAIN_NS", 0)
    (folder / "old.png").write_bytes(picture())
    camera = connect(folder.with_name("mounted"))
    time.sleep(0.3)
    folder.rename(folder.with_name("mounted"))
    assert [arrival.already_there for arrival in collect(camera)] == [True]


def test_a_change_that_sends_no_event_is_found_by_the_rescan(folder, camera, tmp_path):
    elsewhere = tmp_path / "elsewhere.png"
    os.link(folder / "first.png", elsewhere)
    elsewhere.write_bytes(picture(20))
    assert names(collect(camera)) == ["first.png"]


def test_old_files_come_oldest_first(folder, connect):
    for number in range(2000):
        (folder / f"{number}.jpg").touch()
        os.utime(folder / f"{number}.jpg", (0, 10_000 - number))
    found = collect(connect(folder), 2000)
    assert names(found) == [f"{number}.jpg" for number in reversed(range(2000))]
    assert all(arrival.already_there for arrival in found)
