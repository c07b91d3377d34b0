"""Taking a backup. It reports success only after reading back all that a restore would need."""

import fcntl
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec

from station.errors import StationError
from station.store.database import copy_database
from station.store.pictures import NAMES_IN_USE, PictureFolder
from station.store.store import Store
from station.support.batch import Progress
from station.support.files import sync_folder, write_whole
from station.upkeep.destination import claim, note_used
from station.upkeep.snapshots import (
    DATABASE,
    MANIFEST,
    Manifest,
    Outcome,
    copy_file,
    faults_of,
    file_hash,
    files_in,
    name_for_now,
    snapshots_in,
)

SNAPSHOTS_KEPT = 7


def back_up(
    store: Store, folder: Path, progress: Progress, keep: int = SNAPSHOTS_KEPT, new: bool = False
) -> Outcome:
    folder = folder.absolute()
    with (store.home.run / "backup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the timer's backup and a person's take turns
        claim(store, folder, new)
        number = max((each.manifest.number for each in snapshots_in(folder)[0]), default=0) + 1
        (snapshot := folder / "snapshots" / name_for_now()).mkdir(0o700)
        copied = 0
        while True:
            version, names = _copy_database(store, snapshot / DATABASE)
            added, damaged = _copy_pictures(
                store.pictures, PictureFolder(folder / "pictures"), names, progress
            )
            copied += added
            if damaged.keys() <= set(store.db.column(NAMES_IN_USE)):  # or a case was deleted meanwhile
                break
        for name in files_in(store.home.config_folder):
            if name != DATABASE:
                copy_file(store.home.config_folder / name, snapshot / name)
        files = {name: file_hash(snapshot / name) for name in files_in(snapshot)}
        kept = [name for name in names if name not in damaged]
        manifest = Manifest(store.db.get("station id"), version, files, kept, number, len(damaged))
        write_whole(snapshot / MANIFEST, msgspec.json.encode(manifest))
        sync_folder(snapshot.parent)
        note_used(store, folder)
        _prune(folder, keep)
    return Outcome(snapshot.name, len(kept), copied, list(damaged.values()))


def _copy_database(store: Store, target: Path) -> tuple[int, list[str]]:
    """The copy's format, and the pictures that it names."""
    copy_database(store.home.database, target)
    with target.open("r+b") as file:
        os.fsync(file.fileno())
    with closing(sqlite3.connect(f"{target.as_uri()}?immutable=1", uri=True)) as copy:
        if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise StationError("the copy of the database is not sound: run `station doctor`")
        [version] = copy.execute("PRAGMA user_version").fetchone()
        return version, [name for (name,) in copy.execute(NAMES_IN_USE)]


def _copy_pictures(
    source: PictureFolder, target: PictureFolder, names: list[str], progress: Progress
) -> tuple[int, dict[str, str]]:
    """Copies those that the backup lacks or holds damaged: how many, and why any others could not be."""
    copied, damaged = 0, {}
    for done, name in enumerate(names, 1):
        if faults_of(target, [name]):
            try:
                data = source.read(name)
            except StationError as error:
                damaged[name] = str(error)
            else:
                target.read(target.put(data))
                copied += 1
        progress("copying pictures", done, len(names))
    return copied, damaged


def _prune(folder: Path, keep: int) -> None:
    kept = snapshots_in(folder)[0][-keep:]
    for snapshot in set(folder.glob("snapshots/*/")) - {each.path for each in kept}:
        shutil.rmtree(snapshot)
    needed = {name for each in kept for name in each.manifest.pictures}
    for picture in folder.glob("pictures/??/*"):
        if picture.name not in needed and picture.is_file():
            picture.unlink()
