import hashlib
import json
import shutil
import sqlite3
import tarfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

from station.bus.messages import Request
from station.errors import StationError
from station.store.pictures import NAMES_IN_USE
from station.upkeep import backup, destination
from station.upkeep.backup import back_up
from station.upkeep.doctor import Doctor
from station.upkeep.restore import restore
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
    shown = daemon.record()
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
        assert latest.record("B-1") == shown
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


def with_picture(store, content=b"flat"):
    store.calibrations.change("camera", "40", flat_field=(name := store.pictures.put(content)))
    return name


def backup_finding(station):
    [finding] = [each for each in Doctor(station.home).examine() if each.check == "backup"]
    return f"{finding.state}: {finding.text}"


@pytest.mark.parametrize(
    "victim", ["pictures/*/*", "snapshots/*/station.sqlite", "snapshots/*/manifest.json"]
)
def test_the_doctor_sees_damage_and_the_next_backup_mends_it(station, tmp_path, victim):
    name, folder = with_picture(station.store), tmp_path / "backup"
    assert backup_finding(station).startswith("skipped")
    back_up(station.store, folder, quiet)
    assert backup_finding(station) == f"ok: the last one, in {folder}, is 0 minutes old, and is sound"
    next(folder.glob(victim)).write_bytes(b"\xffrot")
    assert backup_finding(station).startswith("failed")
    assert not back_up(station.store, folder, quiet).damaged
    assert backup_finding(station).startswith("ok")
    with Station(tmp_path / "other") as other:
        restore_into(other, folder, replace=True)
        assert other.store.pictures.read(name) == b"flat"


def test_the_last_backup_is_kept_and_restored_whatever_the_clock_said(station, tmp_path, monkeypatch):
    folder = tmp_path / "backup"
    for year in (2099, *range(2020, 2011, -1)):
        monkeypatch.setattr(backup, "name_for_now", lambda year=year: f"{year}-01-01T000000.000000Z")
        with_picture(station.store, b"%d" % year)
        last = back_up(station.store, folder, quiet).snapshot
        assert ("future" if year == 2099 else "days old, though sound") in backup_finding(station)
    assert sorted(each.name[:4] for each in folder.glob("snapshots/*")) == list(map(str, range(2012, 2019)))
    with Station(tmp_path / "other") as other:
        assert restore_into(other, folder, replace=True)[0].snapshot == last


def test_a_share_that_is_not_mounted_takes_no_backup(station, tmp_path, monkeypatch):
    share = tmp_path / "a share"
    monkeypatch.setattr(destination, "FSTAB", fstab := tmp_path / "fstab")

    def refused(folder, sign):
        with pytest.raises(StationError, match=f"{sign}.*mount its disk"):
            back_up(station.store, folder, quiet)
        assert not list(folder.glob("*"))

    refused(share / "station", "does not exist")
    share.mkdir()
    fstab.write_text(f"# shares\n//server/backups {tmp_path}/a\\040share cifs noauto 0 0\n")
    refused(share / "station", "is not mounted")
    fstab.unlink()
    with monkeypatch.context() as patch:
        patch.setattr(destination, "MOUNT_FOLDERS", [tmp_path])
        refused(share / "station", "nothing is mounted")
    back_up(station.store, share, quiet)
    share.rename(tmp_path / "unmounted")
    share.mkdir()
    refused(share, "is not there")
    assert "failed" in backup_finding(station)
    assert station.json("backup", share, "--new")["damaged"] == []


def test_a_backup_after_a_deletion_holds_nothing_of_the_case(daemon, tmp_path):
    """But for its id, under which the history says who deleted it."""
    folder, secrets = tmp_path / "backup", [b"quixotic", b"xylophone"]
    daemon.run("case", "new", "zq-4471", "--patient", "quixotic")
    daemon.run("capture", picture := draw_field(tmp_path / "f.png", seed=77)[0], "--mpp", "0.5", "--wait")
    daemon.send("note", "xylophone")

    def found():
        stored = b"".join(each.read_bytes() for each in folder.rglob("*") if each.is_file())
        return [each for each in (*secrets, picture.read_bytes()) if each in stored]

    back_up(daemon.store, folder, quiet)
    assert len(found()) == 3
    daemon.run("case", "delete", "zq-4471", "--yes")
    back_up(daemon.store, folder, quiet, keep=1)
    assert not found()


def test_a_picture_deleted_during_a_backup_is_no_damage(station, tmp_path):
    store = station.store
    names = {name: store.pictures.put(name.encode()) for name in ("10", "40")}
    for objective, name in names.items():
        store.calibrations.change("camera", objective, flat_field=name)

    def delete_the_second(*_):
        store.db.run("DELETE FROM calibrations WHERE flat_field = ?", max(names.values()))
        store.pictures.path(max(names.values())).unlink(missing_ok=True)

    outcome = back_up(store, tmp_path / "backup", delete_the_second)
    assert (outcome.pictures, outcome.damaged) == (1, [])


def test_a_backup_of_the_first_release_restores_and_is_continued(station, tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "homes/format-1.tar.xz") as archive:
        archive.extractall(old := tmp_path / "old", filter="data")
    (snapshot := (folder := tmp_path / "backup") / "snapshots/2099-01-01T000000.000000Z").mkdir(parents=True)
    with closing(sqlite3.connect(old / "station.sqlite")) as db:
        db.execute("VACUUM INTO ?", [str(snapshot / "station.sqlite")])
        [identity] = db.execute("SELECT value FROM state WHERE key = 'station id'").fetchone()
    shutil.copy(old / "config.yaml", snapshot)
    shutil.copytree(old / "pictures", folder / "pictures")
    manifest = {
        "station": json.loads(identity),
        "format": 1,
        "files": {each.name: hashlib.sha256(each.read_bytes()).hexdigest() for each in snapshot.iterdir()},
        "pictures": [each.name for each in folder.glob("pictures/*/*")],
    }
    (snapshot / "manifest.json").write_text(json.dumps(manifest))
    restore_into(station, folder, replace=True)
    assert station.json("case", "show", "SIM-1")["diagnosis"] == "high grade"
    latest = back_up(station.store, folder, quiet).snapshot
    with Station(tmp_path / "other") as other:
        assert restore_into(other, folder, replace=True)[0].snapshot == latest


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
        "backup": "lacks 1 picture",
        "camera": "`source`",
        "calibration": "calibrate",
    }
    assert failed.keys() == remedies.keys()
    assert all(remedy in failed[check] for check, remedy in remedies.items())
    store.close()
    station.home.database.write_bytes(b"not a database" * 100)
    assert "restore" in next(each.text for each in Doctor(station.home).examine() if each.check == "database")
