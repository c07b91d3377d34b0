"""Cameras on a clock of their own, so that minutes of use take an instant."""

import numpy as np
import pytest

from station.casework import viewfinder
from station.casework.viewfinder import Viewfinder
from station.errors import StationError
from station.imaging.frame import Frame

VIEWS = np.random.default_rng(0).integers(256, size=(64, 36, 48, 3), dtype=np.uint8)


class Ended(BaseException):
    pass


class Bench:
    """Stands for the camera, the clock and the waiting between reads. `view_at` gives a view's number."""

    def __init__(self, monkeypatch, period_s, megapixels, view_at):
        self.now, self.period_s, self.view_at, self.until = 100.0, period_s, view_at, 0.0
        monkeypatch.setattr(viewfinder, "time", self)
        monkeypatch.setattr(viewfinder, "MEMORY_BYTES", int(VIEWS[0].nbytes * 160 / (3 * megapixels)))
        monkeypatch.setattr(viewfinder.threading.Thread, "start", lambda _: None)
        self.finder = Viewfinder(self, lambda: None)
        self.finder._hurry = self

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds

    def clear(self):
        if self.finder.newest and self.finder.newest.taken > self.until:
            raise Ended

    def set(self):
        pass

    def read(self):
        self.now = (self.now // self.period_s + 1.001) * self.period_s
        return Frame(VIEWS[self.view_at(self.now) % len(VIEWS)], taken=self.now)

    def capture(self, moment, heard_after_s):
        self.until = moment + heard_after_s
        with pytest.raises(Ended):
            self.finder._read_for_ever()
        return self.finder.at(moment).rgb


CAMERAS = pytest.mark.parametrize(("period_s", "megapixels"), [(1 / 30, 2), (1 / 3, 20), (0.5, 2), (2, 20)])


@CAMERAS
def test_a_resting_stage_is_always_captured(monkeypatch, period_s, megapixels):
    bench, random = Bench(monkeypatch, period_s, megapixels, lambda _: 0), np.random.default_rng(1)
    bench.capture(103, 0)
    for _ in range(100):
        assert (bench.capture(bench.now + random.uniform(0, 2), random.uniform(0, 8)) == VIEWS[0]).all()
    held = sum(len(rest.frames) for rest in bench.finder._rests)
    assert held <= max(160 / (3 * megapixels), viewfinder.FEWEST_FRAMES)


@pytest.mark.parametrize(("period_s", "megapixels"), [(1 / 30, 2), (1 / 3, 20), (0.5, 20)])
def test_the_view_at_the_asking_is_kept_when_the_stage_moves_on(monkeypatch, period_s, megapixels):
    def view_at(now):  # rests for 3 s of every 6
        return 0 if now % 6 < 3 else 1 + int(now * 30) % 60

    bench, random = Bench(monkeypatch, period_s, megapixels, view_at), np.random.default_rng(2)
    for start in range(102, 342, 6):
        assert (bench.capture(start + random.uniform(0.5, 2), random.uniform(1, 3)) == VIEWS[0]).all()


@CAMERAS
def test_a_view_that_has_gone_or_was_never_seen_is_refused(monkeypatch, period_s, megapixels):
    bench = Bench(monkeypatch, period_s, megapixels, lambda now: int(now > 110))
    for moment, heard_after_s in ((99, 3), (105, 20)):
        with pytest.raises(StationError, match="is gone"):
            bench.capture(moment, heard_after_s)
