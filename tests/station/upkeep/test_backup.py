import threading

import pytest

from station.bus.messages import Request
from station.casework.view import view_case
from station.errors import StationError
from station.store.pictures import NAMES_IN_USE
from station.upkeep import backup
from station.upkeep.backup import back_up, restore
from station.upkeep.doctor import Doctor
from tests.running import Station, draw_field


def quiet(*_):
    pass


def restore_into(station, folder, snapshot=None, replace=False, skip_damaged=False):
    return restore(station.home, folder, quiet, snapshot, replace, skip_damaged)


def test_a_backup_taken_during_captures_restores_whole(daemon, station, tmp_path):
    daemon.send("new_case", "B-1")
    pictures = [
        daemon.store.pictures.put(draw_field(tmp_path / "f.png", seed=n)[0].read_bytes()) for n in range(12)
    ]

    def capture_all():
        for picture in pictures:
            daemon.client.send(Request("capture", "B-1", picture=picture, mpp=0.5), 30)

    (capturing := threading.Thread(target=capture_all)).start()
    first = back_up(daemon.store, folder := tmp_path / "backup", quiet)
    capturing.join()
    shown = daemon.settled()
    second = back_up(daemon.store, folder, quiet)
    assert first.copied + second.copied == second.pictures == 24
    assert back_up(daemon.store, folder, quiet).copied == 0
    station.home.config.unlink()
    restore_into(station, folder, first.snapshot)
    assert len(station.store.db.column(NAMES_IN_USE)) == first.pictures
    assert {each.state for each in Doctor(station.home).examine()} == {"ok", "skipped"}
    with Station(tmp_path / "latest", "workflow: smear") as latest:
        with pytest.raises(StationError, match="--replace"):
            restore_into(latest, folder)
        _, aside = restore_into(latest, folder, replace=True)
        assert (aside / "config.yaml").read_text() == "workflow: smear"
        assert latest.home.config.read_text() == daemon.home.config.read_text()
        assert view_case(latest.store, "B-1") == shown
        assert latest.store.models.all("tissue") == daemon.store.models.all("tissue")
    with pytest.raises(StationError, match="already running"):
        restore_into(daemon, folder, replace=True)


@pytest.mark.parametrize("victim", ["pictures/*/*", "snapshots/*/station.sqlite", "snapshots/*/config.yaml"])
def test_a_damaged_backup_changes_nothing(daemon, station, tmp_path, victim):
    back_up(daemon.store, folder := tmp_path / "backup", quiet)
    with next(folder.glob(victim)).open("ab") as file:
        file.write(b"#")
    station.store.cases.add("mine", "tissue", None)
    with pytest.raises(StationError, match=r"nothing was restored.*damaged"):
        restore_into(station, folder, replace=True)
    assert station.json("case", "show", "mine")["id"] == "mine"


def test_a_backup_never_replaces_another_stations_or_other_files(daemon, station, tmp_path):
    back_up(daemon.store, tmp_path / "backup", quiet)
    with pytest.raises(StationError, match="another station"):
        back_up(station.store, tmp_path / "backup", quiet)
    with pytest.raises(StationError, match="holds other files"):
        back_up(station.store, tmp_path, quiet)


def test_old_snapshots_go_with_the_pictures_only_they_needed(station, tmp_path):
    store, folder = station.store, tmp_path / "backup"
    for number in range(backup.SNAPSHOTS_KEPT + 2):
        store.calibrations.change("camera", "40", flat_field=store.pictures.put(bytes([number])))
        back_up(store, folder, quiet)
    assert (
        len(list(folder.glob("snapshots/*")))
        == len(list(folder.glob("pictures/*/*")))
        == backup.SNAPSHOTS_KEPT
    )


def test_the_doctor_names_each_fault_with_its_remedy(station, tmp_path):
    store = station.store
    store.calibrations.change("camera", "40", flat_field=(name := store.pictures.put(b"flat")))
    store.pictures.path(name).write_bytes(b"rot")
    assert back_up(store, tmp_path / "backup", quiet).damaged
    station.home.config.write_text(
        f"source: {tmp_path}/gone.avi\nreserve_mb: 1000000000\nvoice: {{enabled: no}}"
    )
    station.home.pictures.chmod(0o755)
    failed = {each.check: each.text for each in Doctor(station.home).examine() if each.state == "failed"}
    remedies = {
        "permissions": "chmod",
        "disk": "free some",
        "pictures": "backup",
        "camera": "`source`",
        "calibration": "calibrate",
    }
    assert failed.keys() == remedies.keys()
    assert all(remedy in failed[check] for check, remedy in remedies.items())
    store.close()
    station.home.database.write_bytes(b"not a database" * 100)
    assert "restore" in next(each.text for each in Doctor(station.home).examine() if each.check == "database")
