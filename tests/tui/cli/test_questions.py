"""What the command line asks a person at a terminal, and what a script says instead."""

import datetime
import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.running import STATION, Station, draw_field


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Station(tmp_path_factory.mktemp("home")) as station:
        yield station.start()


@contextmanager
def at_a_terminal(station, *arguments, answer):
    """Yields what was shown up to the question, and answers it afterwards."""
    keyboard, terminal = os.openpty()
    process = subprocess.Popen(
        [*STATION, *arguments], env=station.environment, stdin=terminal, stderr=subprocess.PIPE
    )
    shown = b""
    while b"[y/N]" not in shown:
        more = os.read(process.stderr.fileno(), 4096)
        assert more, shown
        shown += more
    yield shown.decode()
    os.write(keyboard, answer + b"\n")
    process.last_words = process.communicate()[1].decode()
    station.last = process
    for descriptor in (keyboard, terminal):
        os.close(descriptor)


def test_a_signature_covers_only_what_was_shown(running, tmp_path):
    running.send("new_case", "Q-1", patient="P-1")
    running.capture(*draw_field(tmp_path / "first.png", size=(200, 160)))
    revision = running.record().case.revision
    with at_a_terminal(running, "case", "sign", "Q-1", "low grade", answer=b"y") as shown:
        assert "Case Q-1, patient P-1" in shown and "in 1 field" in shown and "Sign as low grade?" in shown
        running.capture(*draw_field(tmp_path / "second.png", seed=2, size=(200, 160)))
        running.record()
    assert "changed since it was shown" in running.last.last_words
    late = running.run("case", "sign", "Q-1", "low grade", "--revision", revision, check=False)
    assert "changed since it was shown" in late.stderr
    running.run(
        "case", "sign", "Q-1", "low grade", "--revision", running.json("case", "show", "Q-1")["revision"]
    )
    with at_a_terminal(running, "library", "promote", "Q-1", "--new-class", answer=b"n") as shown:
        assert "guide later suggestions" in shown
    assert running.last.returncode and not running.store.references.classes("tissue")


def test_a_capture_can_name_its_case(running, tmp_path):
    for name in ("Q-2", "Q-3"):
        running.send("new_case", name)
    running.run("capture", draw_field(tmp_path / "field.png", seed=3, size=(200, 160))[0], "--case", "q-2")
    assert [len(running.record(name).fields) for name in ("Q-2", "Q-3")] == [1, 0]
    assert running.store.cases.current().name == "Q-3"


def test_cases_are_listed_by_the_day_they_were_started(station):
    for day in (1, 2, 3):
        case = station.store.cases.add(f"day {day}", "tissue", None)
        station.store.cases.update(case.id, created=datetime.datetime(2026, 3, day, 23, 30).timestamp())
    found = station.json("case", "list", "--since", "2026-03-02", "--until", "2026-03-02")["cases"]
    assert [each["id"] for each in found] == ["day 2"]
    assert "YYYY-MM-DD" in station.run("case", "list", "--since", "02/03/2026", check=False).stderr
