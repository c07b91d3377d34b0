import string

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual.events import Key

from station.bus.commands import COMMANDS
from station.settings import DashboardSettings
from tui.dashboard.keys import COMMAND_BY_CHARACTER
from tui.dashboard.scanner import Scanner
from tui.dashboard.shell import PAGES, Shell

GAP_S = 0.025
quickly = settings(max_examples=60, derandomize=True, deadline=None)
ids = st.text(string.ascii_letters + string.digits + "-/. ", min_size=3, max_size=30)


def runs_of(names, gaps_s):
    scanner, runs, now = Scanner(GAP_S), [], 0.0
    for name, gap_s in zip(names, gaps_s, strict=False):
        key, now = Key(name, name if len(name) == 1 else None), now + gap_s
        key.time = now
        runs += scanner.feed(key)
    return runs + scanner.release()


@quickly
@given(ids, st.floats(0, 0.024), st.lists(st.floats(0, 0.14), min_size=30, max_size=30))
def test_a_scan_is_one_run_even_when_it_stutters(barcode, first_gap_s, later_gaps_s):
    (run,) = runs_of([*barcode, "enter"], [0, first_gap_s, *later_gaps_s])
    assert (run.scanned, run.text) == (True, barcode)


@quickly
@given(ids, st.lists(st.floats(0.026, 1), min_size=31, max_size=31))
def test_a_persons_keys_all_pass_in_order(text, gaps_s):
    runs = runs_of([*text, "enter"], gaps_s)
    assert all(run.by_hand for run in runs)
    assert [key.key for run in runs for key in run.keys] == [*text, "enter"]


def test_a_key_is_held_for_one_gap_and_no_longer():
    scanner, key = Scanner(GAP_S), Key("u", "u")
    assert scanner.feed(key) == []
    assert scanner.due == key.time + GAP_S


@pytest.mark.parametrize(("after", "stall_s"), [(1, 0.1), (2, 0.3), (4, 1.9)])
def test_a_scan_that_is_held_up_gives_no_part_of_an_id_and_can_be_repeated(after, stall_s):
    keys = [*"H27-0093", "enter"]
    gaps_s = [0.004] * after + [stall_s] + [0.004] * (8 - after) + [0.5] + [0.004] * 8
    assert [run.text for run in runs_of(keys * 2, gaps_s) if run.scanned] == ["H27-0093"]


def test_shift_reported_as_a_key_does_not_break_a_scan():
    (run,) = runs_of(["left_shift", "S", "2", "left_shift", "B", "enter"], [0.004] * 6)
    assert (run.scanned, run.text) == (True, "S2B")


@pytest.mark.parametrize(("keys", "by_hand"), [("ab", True), ("]]]]]", True), ("abc", False)])
def test_two_fingers_and_a_held_key_are_a_hand(keys, by_hand):
    (run,) = runs_of(keys, [0.01] * 5)
    assert run.by_hand is by_hand


def test_every_command_has_a_key_of_its_own():
    assert sorted(COMMAND_BY_CHARACTER.values()) == sorted(COMMANDS)
    taken = {key for kind in (Shell, *PAGES) for key in kind._merged_bindings.key_to_bindings}
    assert "t" in taken and not taken & {command.key for command in COMMANDS.values()}


@pytest.mark.parametrize(
    "given", [{"capture_pedal": "Page Down"}, {"listen_pedal": "f13"}, {"capture_pedal": "enter"}]
)
def test_a_pedal_that_could_not_work_is_refused(given):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(given, DashboardSettings)
