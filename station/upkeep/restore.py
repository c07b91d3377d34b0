"""Restoring a backup. Nothing in the home changes until every hash is verified."""

import shutil
from pathlib import Path

from station.errors import StationError
from station.home import Home
from station.store.database import check_format
from station.store.pictures import PictureFolder
from station.support.batch import Progress
from station.support.files import sync_folder
from station.upkeep.snapshots import (
    DATABASE,
    Outcome,
    Snapshot,
    choose_snapshot,
    copy_file,
    files_in,
    name_for_now,
)


def restore(
    home: Home, folder: Path, progress: Progress, snapshot_name: str | None, replace: bool, skip_damaged: bool
) -> tuple[Outcome, Path | None]:
    """Also gives where the old station went."""
    snapshot = choose_snapshot(folder, snapshot_name)
    check_format(snapshot.path, snapshot.manifest.format)
    with home.exclusive():
        home.check_local()
        present = [
            *home.data.glob(f"{DATABASE}*"),
            *(home.config_folder / each for each in files_in(snapshot.path) if each != DATABASE),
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
            damaged = _stage(snapshot, staging, progress)
            if damaged and not skip_damaged:
                raise StationError(f"nothing was restored: {damaged[0]}; --skip-damaged restores the rest")
            aside = _swap(home, staging, present)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    restored = len(snapshot.manifest.pictures) - len(damaged)
    return Outcome(snapshot.path.name, restored, restored, damaged), aside


def _stage(snapshot: Snapshot, staging: Path, progress: Progress) -> list[str]:
    """Copies the snapshot there, and says why any picture could not be."""
    for name in snapshot.manifest.files.keys() & files_in(snapshot.path):
        copy_file(snapshot.path / name, staging / name)
    try:
        snapshot.check_files(staging)
    except StationError as error:
        raise StationError(f"nothing was restored: {error}; try an earlier --snapshot") from None
    names, target, damaged = snapshot.manifest.pictures, PictureFolder(staging / "pictures"), []
    for done, name in enumerate(names, 1):
        try:
            data = snapshot.pictures.read(name)
        except StationError as error:
            damaged.append(str(error))
        else:
            target.put(data)
        progress("copying pictures", done, len(names))
    return damaged


def _swap(home: Home, staging: Path, present: list[Path]) -> Path | None:
    aside = None
    if present or any(home.pictures.iterdir()):
        (aside := home.data / f"replaced-{name_for_now()}").mkdir(0o700)
        for path in [*present, home.pictures]:
            shutil.move(path, aside / path.name)
    (staging / "pictures").replace(home.pictures)
    for name in files_in(staging):
        if name != DATABASE:
            copy_file(staging / name, home.config_folder / name)
    (staging / DATABASE).replace(home.database)
    sync_folder(home.data)
    return aside
