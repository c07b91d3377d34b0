import os
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from station.errors import StationError
from station.home import Home
from station.store.blobs import from_blob, to_blob
from station.store.cases import Signing
from station.store.database import Database
from station.store.migrations import MIGRATIONS, Migration
from station.workflows.protocol import Objects


def test_writers_wait_for_each_other(tmp_path):
    def count_up():
        with closing(Database(tmp_path / "db.sqlite")) as db:  # they race to create it, too
            for _ in range(50):
                with db.transaction():
                    db.set("count", db.get("count", 0) + 1)

    threads = [threading.Thread(target=count_up) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    db = Database(tmp_path / "db.sqlite")
    assert db.get("count") == 200
    assert [db.value(f"PRAGMA {name}") for name in ("journal_mode", "synchronous", "foreign_keys")] == [
        "wal",
        2,
        1,
    ]


def test_a_migration_is_preceded_by_a_backup_and_is_all_or_nothing(tmp_path):
    path, released = tmp_path / "db.sqlite", len(MIGRATIONS)
    Database(path).set("kept", "yes")
    with pytest.raises(sqlite3.OperationalError):
        Database(path, [*MIGRATIONS, Migration("CREATE TABLE added (x); NOT SQL;")])
    assert not Database(path).value("SELECT 1 FROM sqlite_master WHERE name = 'added'")
    migrated = Database(path, [*MIGRATIONS, Migration("CREATE TABLE added (x);")])
    assert (migrated.get("kept"), migrated.value("PRAGMA user_version")) == ("yes", released + 1)
    assert Database(tmp_path / f"before-migration-from-{released}.sqlite").get("kept") == "yes"
    with pytest.raises(StationError, match="newer station"):
        Database(path)


def test_a_database_on_a_network_share_is_refused(tmp_path):
    mounts = tmp_path / "mounts"
    mounts.write_text(f"/dev/sda / ext4 rw 0 0\n//nas/lab {tmp_path}/the\\040lab cifs rw 0 0\n")
    Home.at(tmp_path / "local").check_local(mounts)
    with pytest.raises(StationError, match=r"network share \(cifs\)"):
        Home.at(tmp_path / "the lab" / "station").check_local(mounts)


def test_the_sweep_takes_only_old_leftovers(station):
    pictures = station.store.pictures
    used, orphan, recent = (pictures.put(content) for content in (b"used", b"orphan", b"recent"))
    station.store.calibrations.change("camera", "40", flat_field=used)
    (partial := pictures.path(used).with_name("x.partial")).touch()
    for path in (pictures.path(used), pictures.path(orphan), partial):
        os.utime(path, (0, 0))
    for turn in range(256):
        pictures.sweep(turn)
    pictures.discard_released()
    assert {path.name for path in pictures.folder.glob("*/*")} == {used, recent}


def test_search_matches_text_as_text(station):
    cases = station.store.cases
    for name, patient in [("B-100", "Ünal"), ("b-2", None), ('x" OR "1', "100%"), ("=1+1", None)]:
        cases.add(name, "tissue", patient)
    cases.sign(cases.named("B-2"), Signing(0, "someone", "low grade"))

    def found(*arguments, **filters):
        return [case.name for case in cases.search(*arguments, **filters)]

    assert found("100") == ['x" OR "1', "B-100"]
    assert found('" OR "') == ['x" OR "1']
    assert found("b") == ["b-2", "B-100"]
    assert found("ünal") == found("B", state="open") == found(before=2) == ["B-100"]
    assert found("w gra") == ["b-2"]
    assert found("%") == []
    cases.delete(cases.named("B-100"))
    assert found("ünal") == []


@settings(max_examples=40, derandomize=True, deadline=None)
@given(arrays(st.sampled_from(["i4", "u1", "f4", "?"]), array_shapes(max_dims=3, min_side=0)))
def test_arrays_come_back_whole_and_writable(array):
    back = from_blob(to_blob(Objects(array.T)), Objects).labels
    np.testing.assert_array_equal(back, array.T, strict=True)
    assert back.flags.writeable
