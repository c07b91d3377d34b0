"""Whether a backup may go to a folder, and where the last one went."""

import os
from pathlib import Path

from station.errors import StationError
from station.store.store import Store
from station.upkeep.snapshots import snapshots_in

FSTAB = Path("/etc/fstab")
MOUNT_FOLDERS = (Path("/mnt"), Path("/media"), Path("/run/media"), Path("/net"))
_USED = "backup folders"


def used_folders(store: Store) -> list[Path]:
    """The latest last."""
    return [Path(os.fsdecode(bytes.fromhex(each))) for each in store.db.get(_USED, [])]


def note_used(store: Store, folder: Path) -> None:
    folders = [*(each for each in used_folders(store) if each != folder), folder]
    store.db.set(_USED, [os.fsencode(each).hex() for each in folders])  # a path need not be text


def claim(store: Store, folder: Path, new: bool) -> None:
    """Makes the folder ready, or says why not. With `new`, a person has said that the place is right."""
    if folder.resolve().is_relative_to(store.home.data.resolve()):
        raise StationError("a backup belongs outside the station's own folder")
    if not (folder / "snapshots").exists():
        if any(each.name != "lost+found" for each in folder.glob("*")):
            raise StationError(f"{folder} holds other files: give an empty folder, or an earlier backup")
        vanished = f"the backup that was in {folder} is not there" if folder in used_folders(store) else None
        if not new and (sign := vanished or sign_of_absent_disk(folder)):
            raise StationError(f"{sign}: mount its disk or share, or give --new to start a backup there")
    earlier, damaged = snapshots_in(folder)
    if earlier and earlier[-1].manifest.station != store.db.get("station id"):
        raise StationError(f"{folder} is the backup of another station: restore it, or choose another folder")
    if damaged and not earlier and folder not in used_folders(store):
        raise StationError(
            f"{folder} holds a damaged backup, perhaps another station's: choose another folder"
        )
    for each in (folder, folder / "snapshots", folder / "pictures"):
        each.mkdir(0o700, parents=True, exist_ok=True)


def sign_of_absent_disk(folder: Path) -> str | None:
    """An unmounted share is only an empty folder on the local disk, which would take the backup."""
    if (folder / "snapshots").exists():
        return None
    if not folder.parent.is_dir():
        return f"{folder.parent} does not exist"
    way = [real := folder.resolve(), *real.parents]
    mounted = _mount_points(Path("/proc/self/mounts"))
    below_mount = way[: next((steps for steps, each in enumerate(way) if each in mounted), len(way))]
    if absent := _mount_points(FSTAB).intersection(below_mount):
        return f"{absent.pop()} is in {FSTAB}, and is not mounted"
    if any(each in MOUNT_FOLDERS for each in below_mount):
        return f"nothing is mounted at {folder.parent}"
    return None


def _mount_points(table: Path) -> set[Path]:
    """Of a file in the format of fstab(5)."""
    lines = table.read_text(errors="surrogateescape").splitlines() if table.exists() else []
    entries = (line.split() for line in lines if not line.lstrip().startswith("#"))
    return {Path(entry[1].replace("\\040", " ")) for entry in entries if len(entry) > 1}
