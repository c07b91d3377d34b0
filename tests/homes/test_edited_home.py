"""A home that format 1 left after ordinary use: edits, a confirmed cell, a deleted case and a smear.

Its slides are drawn. Beside it lie the exports of its signed smear, as format 1 wrote them.
"""

import csv
import json
import math
import tarfile
from pathlib import Path

import pytest

from station.bus.messages import Request
from station.casework.history import undo_or_redo
from station.record.reader import read_record
from tests.running import Station, traces_of

OF_THE_DELETED_CASE = "ЖЩЮЯФЫ", "ΞΨΩΔΘΛ", "ԱԲԳԴԵԶ", "ԶԴԲԵԳԱ", "ᲐᲑᲒᲓᲔᲕ", "אבגדהו"


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1-edited.tar.xz")) as archive:
        archive.extractall(tmp_path / "home", filter="data")
    with Station(tmp_path / "home") as station:
        yield station


def undo(store, case, name="undo"):
    with store.db.transaction():
        return undo_or_redo(store, Request(name, case, named=True)).text


def test_what_earlier_deletions_left_is_erased(old):
    assert all(traces_of(secret, old.home.data) for secret in OF_THE_DELETED_CASE)
    assert [each.action for each in old.store.journal.history("GONE-1")] == ["new_case"]
    assert [secret for secret in OF_THE_DELETED_CASE if traces_of(secret, old.home.data)] == []
    assert (old.home.data / "before-migration-from-1.sqlite").exists()


def test_ids_that_differed_only_in_case_stay_two_cases(old):
    assert [old.store.cases.named(name).name for name in ("é1", "É1")] == ["é1", "É1"]
    assert [each.patient for each in old.store.references.cases("smear")] == ["12"]


def test_old_edits_are_undone_and_redone_in_their_order(old):
    def widths():
        return [field.region and field.region.width for field in read_record(old.store, "EDITED-1").fields]

    states = [[150, 150], [150, 150], [150, 200], [150, None], [150], [200], [None], []]
    for expected in states[1:]:
        undo(old.store, "EDITED-1")
        assert widths() == expected
    for expected in states[-2::-1]:
        undo(old.store, "EDITED-1", "redo")
        assert widths() == expected


def test_an_old_confirmation_can_be_undone(old):
    assert old.store.references.classes("smear") == {"monocyte": 1}
    undo(old.store, "SMEAR-1")
    assert old.store.references.classes("smear") == {}


def test_a_signed_smear_exports_the_same_values_under_the_same_names(old, tmp_path):
    def rows(path):
        with path.open(encoding="utf-8-sig") as table:
            return list(csv.DictReader(table))

    def holds(new, was):
        """Whether all that was there still is."""
        if isinstance(was, dict):
            return all(key in new and holds(new[key], value) for key, value in was.items())
        if isinstance(was, list):
            return len(new) == len(was) and all(map(holds, new, was))
        return math.isclose(new, was) if isinstance(was, float) else new == was

    for form, read in {"csv": rows, "json": lambda path: json.loads(path.read_text())}.items():
        old.run("case", "export", "SMEAR-2", "--format", form, "--out", tmp_path / f"now.{form}")
        was = read(old.home.data / f"SMEAR-2.{form}")
        assert was and holds(read(tmp_path / f"now.{form}"), was), form
