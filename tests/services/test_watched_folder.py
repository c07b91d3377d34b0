"""A picture belongs to one patient: what the watched folder does with files in careless hands."""

import itertools
import os
import shutil
import time

import pytest

from station.errors import StationError
from station.record.waiting import waiting_pictures, waiting_thumbnail
from tests.running import Station, draw_field, until

numbers = itertools.count(1)


class Bench:
    def __init__(self, station, folder):
        self.station, self.folder = station, folder

    def start_case(self):
        return self.station.send("new_case", f"W-{next(numbers)}").case

    def picture(self, size=(200, 160)):
        return draw_field(self.folder.with_name("drawn.png"), seed=next(numbers), size=size)[0].read_bytes()

    def save(self, name, **options):
        (self.folder / name).write_bytes(self.picture(**options))
        return self.folder / name

    def sources(self, case=None):
        store = self.station.store
        return [
            field.source
            for field in store.fields.of(store.cases.named(case) if case else store.cases.current())
        ]

    def waiting(self, count):
        until(lambda: self.station.store.arrivals.count_waiting() == count)
        return {each.name: each for each in waiting_pictures(self.station.store)}


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("camera") / "saved").mkdir()
    with Station(tmp_path_factory.mktemp("home")) as station:
        yield Bench(station.start(folder), folder)


@pytest.fixture
def bench(watching):
    watching.station.send("dismiss_waiting")
    watching.start_case()
    return watching


def test_capture_gives_the_new_picture_and_never_the_last_patients(bench):
    bench.save("first.png")
    assert bench.station.json("capture")["fields"][0]["text"] == "Field 1 captured"
    assert bench.sources() == ["first.png"]
    with pytest.raises(StationError, match="no new picture"):
        bench.station.send("capture")
    bench.save("unclaimed.png")
    until(lambda: len(bench.sources()) == 2)
    bench.start_case()
    with pytest.raises(StationError, match="no new picture"):
        bench.station.send("capture")
    with pytest.raises(StationError, match="by themselves"):
        bench.station.send("automatic_on")
    assert bench.sources() == []


@pytest.mark.parametrize("deleted", [False, True])
def test_a_renamed_copied_or_touched_file_joins_no_other_case(bench, deleted):
    owner = bench.station.store.cases.current().name
    files = [bench.save(f"{name} {deleted}.png") for name in ("renamed", "copied", "touched")]
    until(lambda: len(bench.sources()) == 3)
    bench.start_case()
    if deleted:
        bench.station.send("delete", case=owner)
    files[0].rename(files[0].with_stem(f"new name {deleted}"))
    shutil.copy(files[1], files[1].with_stem(f"copy {deleted}"))
    files[2].touch()
    assert len(bench.waiting(3)) == 3
    assert bench.sources() == []


def test_a_copy_of_a_file_that_could_not_be_read_when_it_came_waits(bench):
    (original := bench.folder / ".unread.png").write_bytes(bench.picture())  # hidden from the watcher
    status = original.stat()
    bench.station.store.arrivals.enter(original, status.st_size, status.st_mtime_ns, None, "unread")
    bench.start_case()
    time.sleep(0.05)
    shutil.copy(original, bench.folder / "its copy.png")
    assert "been here before" in bench.waiting(2)["its copy.png"].reason
    assert bench.sources() == []


def test_a_file_that_was_captured_by_hand_into_another_case_waits(bench, tmp_path):
    (tmp_path / "by hand.png").write_bytes(bench.picture())
    bench.station.capture(tmp_path / "by hand.png")
    bench.start_case()
    shutil.copy(tmp_path / "by hand.png", bench.folder)
    assert "in another case" in bench.waiting(1)["by hand.png"].reason
    assert bench.sources() == []


def test_a_picture_saved_while_the_folder_was_away_waits(bench):
    away = bench.folder.rename(bench.folder.with_name("away"))
    until(lambda: "missing" in bench.station.client.status().of("capture").detail)
    (away / "unseen.png").write_bytes(bench.picture())
    bench.start_case()
    (away / "unseen.png").chmod(0o600)  # its time of change now says that it is the new case's
    away.rename(bench.folder)
    assert "could not be seen" in bench.waiting(1)["unseen.png"].reason
    bench.save("seen.png")
    until(lambda: bench.sources() == ["seen.png"])


def test_a_picture_saved_an_instant_before_the_next_case_is_not_that_cases(bench):
    for turn in range(3):
        earlier, data = bench.station.store.cases.current().name, bench.picture()
        (bench.folder / f"late {turn}.png").write_bytes(data)
        bench.start_case()
        bench.save(f"own {turn}.png")
        until(lambda turn=turn: f"own {turn}.png" in bench.sources())
        assert bench.sources() == [f"own {turn}.png"]
        assert f"late {turn}.png" in [*bench.sources(earlier), *bench.waiting(turn + 1)]


def test_a_picture_written_in_an_earlier_case_and_delivered_late_waits(bench):
    (hidden := bench.folder / "late.part").write_bytes(bench.picture())
    time.sleep(2.1)
    bench.start_case()
    os.rename(hidden, bench.folder / "late.png")  # noqa: PTH104
    assert "earlier case" in bench.waiting(1)["late.png"].reason


def test_a_picture_on_its_way_holds_up_signing(bench):
    case, data = bench.station.record().case.name, bench.picture()
    (bench.folder / "slow.png").write_bytes(data[:3000])
    with pytest.raises(StationError, match="still arriving"):
        bench.station.send("sign", "low grade")
    (bench.folder / "slow.png").write_bytes(data)
    until(lambda: bench.station.send("sign", "low grade"))
    assert bench.sources(case) == ["slow.png"]


def test_waiting_pictures_are_shown_and_taken_one_by_one(bench):
    bench.station.record()
    bench.station.send("sign", "low grade")
    for name in ("one.png", "two.png", "three.png"):
        bench.save(name)
    waiting = bench.waiting(3)
    assert waiting_thumbnail(bench.station.store, waiting["two.png"].number).shape == (160, 200, 3)
    bench.start_case()
    with pytest.raises(StationError, match="3 pictures are waiting: choose one"):
        bench.station.send("take_waiting")
    bench.station.send("take_waiting", str(waiting["two.png"].number))
    until(lambda: bench.sources() == ["two.png"])
    with pytest.raises(StationError, match="nobody confirmed"):
        bench.station.send("dismiss_waiting", confirmed=False)
    bench.station.send("dismiss_waiting", str(waiting["one.png"].number))
    assert [each["name"] for each in bench.station.json("waiting")["waiting"]] == ["three.png"]


def test_a_scale_set_while_the_folder_is_empty_still_checks_the_pictures_size(station, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    bench = Bench(station.start(folder), folder)
    bench.start_case()
    assert "as wide as the next" in station.send("scale", "0.5", objective="20").text
    for count, size in enumerate([(200, 160), (150, 120)], 1):
        bench.save(f"{count}.png", size=size)
        until(lambda count=count: len(bench.sources()) == count)
    whole, shrunk = station.record().fields
    assert (whole.mpp, shrunk.mpp) == (0.5, None)
    assert "200 pixels wide" in shrunk.notes[0]
