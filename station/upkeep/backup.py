"""Backups. A backup folder holds each picture once, and the last few snapshots of everything else."""

import fcntl
import hashlib
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from station.errors import StationError
from station.home import Home
from station.store.database import check_format, copy_database
from station.store.pictures import NAMES_IN_USE, PictureFolder
from station.store.store import Store
from station.support.batch import Progress
from station.support.files import sync_folder, write_whole

SNAPSHOTS_KEPT = 7
MANIFEST, DATABASE = "manifest.json", "station.sqlite"
CONFIGURATION = ("config.yaml", "phrases/*.yaml")


class Manifest(msgspec.Struct):
    """Written last, so a snapshot that has one is whole."""

    station: str
    format: int  # of the database
    files: dict[str, str]  # name: SHA-256
    pictures: list[str]


class Outcome(msgspec.Struct):
    snapshot: str
    pictures: int
    copied: int
    damaged: list[str]  # why a picture is not among them


def back_up(store: Store, folder: Path, progress: Progress) -> Outcome:
    _claim(store, folder)
    with (store.home.run / "backup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the timer's backup and a person's take turns
        snapshot = folder / "snapshots" / _now()
        snapshot.mkdir(0o700)
        copy_database(store.home.database, snapshot / DATABASE)
        with closing(
            sqlite3.connect(f"{(snapshot / DATABASE).absolute().as_uri()}?immutable=1", uri=True)
        ) as copy:
            names = [name for (name,) in copy.execute(NAMES_IN_USE)]
            [version] = copy.execute("PRAGMA user_version").fetchone()
        target = PictureFolder(folder / "pictures")
        new = [name for name in names if not target.path(name).exists()]
        damaged = _copy_pictures(store.pictures, target, new, progress)
        for file in _configuration(store.home.config_folder):
            _copy_file(store.home.config_folder / file, snapshot / file)
        files = {file: _hash_and_sync(snapshot / file) for file in [DATABASE, *_configuration(snapshot)]}
        kept = [name for name in names if name not in damaged]
        write_whole(
            snapshot / MANIFEST,
            msgspec.json.encode(Manifest(store.db.get("station id"), version, files, kept)),
        )
        sync_folder(snapshot.parent)
        _prune(folder)
    return Outcome(snapshot.name, len(kept), len(new) - len(damaged), list(damaged.values()))


def restore(
    home: Home, folder: Path, progress: Progress, snapshot_name: str | None, replace: bool, skip_damaged: bool
) -> tuple[Outcome, Path | None]:
    """Nothing in `home` changes until every hash is verified. Also gives where the old station went."""
    snapshots = [each for each in _snapshots(folder) if snapshot_name in (None, each.name)]
    if not snapshots:
        raise StationError(f"{folder} holds no backup" + (f" named {snapshot_name}" if snapshot_name else ""))
    snapshot, manifest = snapshots[-1], _manifest(snapshots[-1])
    check_format(snapshot, manifest.format)
    with home.exclusive():
        home.check_local()
        present = [
            *home.data.glob(f"{DATABASE}*"),
            *(home.config_folder / each for each in manifest.files if each != DATABASE),
        ]
        present = [path for path in present if path.exists()]
        if present and not replace:
            raise StationError(
                f"{home.data} holds a station already: give --replace to set it aside and restore"
            )
        staging = home.data / "restoring"
        shutil.rmtree(staging, ignore_errors=True)
        (staging / "pictures").mkdir(0o700, parents=True)
        try:
            damaged = _stage(snapshot, manifest, staging, progress)
            if damaged and not skip_damaged:
                raise StationError(f"nothing was restored: {damaged[0]}; --skip-damaged restores the rest")
            aside = _swap(home, staging, present)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    restored = len(manifest.pictures) - len(damaged)
    return Outcome(snapshot.name, restored, restored, damaged), aside


def _claim(store: Store, folder: Path) -> None:
    if not (folder / "snapshots").exists() and any(each.name != "lost+found" for each in folder.glob("*")):
        raise StationError(f"{folder} holds other files: give an empty folder, or an earlier backup")
    if (earlier := _snapshots(folder)) and _manifest(earlier[-1]).station != store.db.get("station id"):
        raise StationError(f"{folder} is the backup of another station: restore it, or choose another folder")
    if store.home.data.resolve() in folder.resolve().parents:
        raise StationError("a backup belongs outside the station's own folder")
    for each in (folder, folder / "snapshots", folder / "pictures"):
        each.mkdir(0o700, parents=True, exist_ok=True)


def _stage(snapshot: Path, manifest: Manifest, staging: Path, progress: Progress) -> list[str]:
    for name, expected in manifest.files.items():
        if name not in (DATABASE, *_configuration(snapshot)):
            raise StationError(f"nothing was restored: the backup lacks its {name}")
        _copy_file(snapshot / name, staging / name)
        if _hash_and_sync(staging / name) != expected:
            raise StationError(
                f"nothing was restored: the backup's {name} is damaged; try an earlier --snapshot"
            )
    source, target = PictureFolder(snapshot.parents[1] / "pictures"), PictureFolder(staging / "pictures")
    return list(_copy_pictures(source, target, manifest.pictures, progress).values())


def _swap(home: Home, staging: Path, present: list[Path]) -> Path | None:
    aside = None
    if present or any(home.pictures.iterdir()):
        (aside := home.data / f"replaced-{_now()}").mkdir(0o700)
        for path in [*present, home.pictures]:
            shutil.move(path, aside / path.name)
    (staging / "pictures").replace(home.pictures)
    for name in _configuration(staging):
        _copy_file(staging / name, home.config_folder / name)
    (staging / DATABASE).replace(home.database)
    sync_folder(home.data)
    return aside


def _copy_pictures(
    source: PictureFolder, target: PictureFolder, names: list[str], progress: Progress
) -> dict[str, str]:
    """The ones that are missing or damaged, each with the reason."""
    damaged = {}
    for done, name in enumerate(names, 1):
        try:
            data = source.read(name)
        except StationError as error:
            damaged[name] = str(error)
        else:
            target.put(data)
        progress("copying pictures", done, len(names))
    return damaged


def _prune(folder: Path) -> None:
    kept = _snapshots(folder)[-SNAPSHOTS_KEPT:]
    needed = {name for snapshot in kept for name in _manifest(snapshot).pictures}
    for snapshot in set((folder / "snapshots").iterdir()) - set(kept):
        shutil.rmtree(snapshot)
    for picture in folder.glob("pictures/*/*"):
        if picture.name not in needed:
            picture.unlink()


def _snapshots(folder: Path) -> list[Path]:
    return sorted(manifest.parent for manifest in folder.glob(f"snapshots/*/{MANIFEST}"))


def _manifest(snapshot: Path) -> Manifest:
    try:
        return msgspec.json.decode((snapshot / MANIFEST).read_bytes(), type=Manifest)
    except msgspec.DecodeError:
        raise StationError(f"{snapshot / MANIFEST} is damaged") from None


def _configuration(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for pattern in CONFIGURATION for path in folder.glob(pattern))


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(0o700, exist_ok=True)
    target.touch(0o600)
    shutil.copyfile(source, target)


def _hash_and_sync(path: Path) -> str:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        return hashlib.file_digest(file, "sha256").hexdigest()


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H%M%S.%fZ")
