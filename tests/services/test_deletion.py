"""Deleted means gone: from every byte of the home, with the daemon running."""

import pytest

from station.errors import StationError
from tests.running import draw_field, traces_of, until

SECRETS = {
    "patient": "ЖЩЮЯФЫ",
    "first patient": "ФЫЩЖЭЮ",
    "note": "ΞΨΩΔΘΛ",
    "first note": "ΛΘΞΩΔΨ",
    "diagnosis": "ԱԲԳԴԵԶ",
    "amended": "ԶԴԲԵԳԱ",
    "reason": "ᲐᲑᲒᲓᲔᲕ",
    "file": "אבגדהו",
}


def test_a_deleted_case_leaves_no_byte_and_its_id_inherits_nothing(station, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    station.train_on_drawings().start(folder).send("scale", "0.5", objective="20")
    station.send("new_case", "D-1", patient=SECRETS["first patient"])
    draw_field(folder / f"{SECRETS['file']}.png")
    until(lambda: station.record().fields)
    station.send("patient", SECRETS["patient"])
    for note in ("first note", "note"):
        station.send("note", f"{SECRETS[note]} " * 200)
    station.record()
    station.send("sign", SECRETS["diagnosis"])
    station.send("amend", SECRETS["amended"], reason=SECRETS["reason"])
    station.send("promote", "high grade")
    until(lambda: not station.store.models.training_due("tissue"))
    for number in range(40):  # so that pages split and the index merges
        station.send("new_case", f"other {number}", patient="x" * 150)
    assert {traces_of(secret, station.home.data) != [] for secret in SECRETS.values()} == {True}

    with pytest.raises(StationError, match="reason for deleting a signed case"):
        station.send("delete", case="D-1")
    station.run("case", "delete", "D-1", "--yes", "--reason", "withdrawn")
    assert {name: traces_of(secret, station.home.data) for name, secret in SECRETS.items()} == {
        name: [] for name in SECRETS
    }
    station.run("backup", tmp_path / "backup")
    assert not any(traces_of(secret, tmp_path / "backup") for secret in SECRETS.values())
    history = station.json("case", "history", "D-1")["history"]
    assert [each["detail"] for each in history if each["detail"]] == ["Case D-1 deleted: withdrawn"]
    assert "sign" in [each["action"] for each in history]

    station.send("new_case", "d-1")
    assert [each.action for each in station.store.journal.history("D-1")] == ["new_case"]
    station.stop()
    station.start(folder).send("check_folder")
    assert station.store.arrivals.count_waiting() == 0 and station.record().fields == []
