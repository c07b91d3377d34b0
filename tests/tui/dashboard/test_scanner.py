import string

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual.events import Key

from station.bus.commands import COMMANDS
from station.settings import DashboardSettings
from tui.dashboard.keyboard import LOOKING_KEYS
from tui.dashboard.keys import COMMAND_BY_CHARACTER, KEYED_COMMANDS
from tui.dashboard.scanner import Effect, Scanner
from tui.dashboard.shell import PAGES, Shell

GAP_S = 0.025
quickly = settings(max_examples=60, derandomize=True, deadline=None)
ids = st.text(string.ascii_letters + string.digits + "-/. ", min_size=3, max_size=30)


def runs_of(names, gaps_s, effect=None):
    scanner, runs, now = Scanner(GAP_S), [], 0.0
    for name, gap_s in zip(names, gaps_s, strict=False):
        key, now = Key(name, name if len(name) == 1 else None), now + gap_s
        key.time = now
        runs += scanner.ended_before(key)
        runs += scanner.feed(key, effect or (Effect.LOOKS if name in LOOKING_KEYS else Effect.ACTS))
    return runs + scanner.release()


@quickly
@given(ids, st.lists(st.floats(0, 0.145), min_size=31, max_size=31))
def test_a_slow_or_stuttering_scan_is_read_whole_and_none_of_its_letters_gets_through(barcode, gaps_s):
    *earlier, run = runs_of([*barcode, "enter"], gaps_s)
    assert {key.key for each in earlier for key in each.keys} <= LOOKING_KEYS
    assert (run.scanned, run.text) == (True, barcode)


@quickly
@given(ids, st.lists(st.floats(0.151, 1), min_size=31, max_size=31))
def test_a_persons_keys_all_pass_in_order(text, gaps_s):
    runs = runs_of([*text, "enter"], gaps_s)
    assert all(run.by_hand and not run.scanned for run in runs)
    assert [key.key for run in runs for key in run.keys] == [*text, "enter"]


@quickly
@given(ids, st.lists(st.floats(0.026, 0.15), min_size=31, max_size=31))
def test_a_quick_typist_in_a_box_is_no_scanner(text, gaps_s):
    assert all(run.by_hand and not run.scanned for run in runs_of([*text, "enter"], gaps_s, Effect.TYPES))


@pytest.mark.parametrize(
    ("effect", "held_s"), [(Effect.ACTS, 0.15), (Effect.LOOKS, GAP_S), (Effect.TYPES, GAP_S)]
)
def test_only_a_key_that_acts_is_held_for_a_slow_scanner(effect, held_s):
    scanner, key = Scanner(GAP_S), Key("u", "u")
    assert scanner.feed(key, effect) == []
    assert scanner.due - key.time == pytest.approx(held_s)


def test_two_fingers_landing_together_in_a_box_do_not_make_the_rest_a_scan():
    assert not any(run.scanned for run in runs_of([*"high", "enter"], [0, 0.01, 0.1, 0.1, 0.1], Effect.TYPES))


def test_the_last_letters_of_a_scan_that_was_held_up_do_not_act():
    assert not any(run.by_hand for run in runs_of("H27-ux", [0.05] * 4 + [0.5, 0.5]))


@pytest.mark.parametrize(("after", "stall_s"), [(2, 0.3), (4, 1.9)])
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
    assert sorted(COMMAND_BY_CHARACTER.values()) == sorted(command.name for command in KEYED_COMMANDS)
    taken = {key for kind in (Shell, *PAGES) for key in kind._merged_bindings.key_to_bindings}
    assert all(binding.description for kind in (Shell, *PAGES) for binding in kind.BINDINGS)  # `?` shows it
    assert "t" in taken and not taken & {command.key for command in COMMANDS.values()}


@pytest.mark.parametrize(
    "given", [{"capture_pedal": "Page Down"}, {"listen_pedal": "f13"}, {"capture_pedal": "enter"}]
)
def test_a_pedal_that_could_not_work_is_refused(given):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(given, DashboardSettings)
