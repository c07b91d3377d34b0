"""A backup folder. It holds each picture once, and the last few snapshots of everything else."""

import hashlib
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from station.errors import StationError
from station.store.pictures import PictureFolder
from station.support.files import whole_file

MANIFEST, DATABASE = "manifest.json", "station.sqlite"
CONFIGURATION = ("config.yaml", "phrases/*.yaml", "reports/*.yaml")
TIME_AS_NAME = "%Y-%m-%dT%H%M%S.%fZ"


class Manifest(msgspec.Struct):
    """Written last, so a snapshot that has one is whole."""

    station: str
    format: int  # of the database
    files: dict[str, str]  # name: SHA-256
    pictures: list[str]
    number: int = 0  # orders the snapshots, since a clock can be wrong
    left_out: int = 0  # pictures that were damaged in the station itself


class Outcome(msgspec.Struct):
    snapshot: str
    pictures: int
    copied: int
    damaged: list[str]  # why a picture is not among them


@dataclass(frozen=True)
class Snapshot:
    path: Path
    manifest: Manifest

    @property
    def taken(self) -> datetime:
        try:
            return datetime.strptime(self.path.name, TIME_AS_NAME).replace(tzinfo=UTC)
        except ValueError:  # someone renamed it
            return datetime.fromtimestamp((self.path / MANIFEST).stat().st_mtime, UTC)

    @property
    def pictures(self) -> PictureFolder:
        return PictureFolder(self.path.parents[1] / "pictures")

    def check_files(self, copy: Path | None = None) -> None:
        """That database and configuration are as they were written, here or in a copy of the snapshot."""
        present = files_in(folder := copy or self.path)
        for name, expected in self.manifest.files.items():
            if name not in present:
                raise StationError(f"the backup lacks its {name}")
            if file_hash(folder / name) != expected:
                raise StationError(f"the backup's {name} is damaged")


def snapshots_in(folder: Path) -> tuple[list[Snapshot], list[Path]]:
    """The snapshots, oldest first, and those whose manifest is damaged."""
    sound, damaged = [], []
    for path in folder.glob(f"snapshots/*/{MANIFEST}"):
        try:
            sound.append(Snapshot(path.parent, msgspec.json.decode(path.read_bytes(), type=Manifest)))
        except (msgspec.DecodeError, UnicodeDecodeError):
            damaged.append(path.parent)
    return sorted(sound, key=lambda each: (each.manifest.number, each.path.name)), damaged


def choose_snapshot(folder: Path, name: str | None = None) -> Snapshot:
    """The one of that name, or else the last one taken."""
    sound, damaged = snapshots_in(folder)
    if unreadable := [each for each in damaged if name in (None, each.name)]:  # which may be the last one
        other = f"; the last sound snapshot is {sound[-1].path.name}" if sound else ""
        raise StationError(f"{unreadable[0] / MANIFEST} is damaged{other}")
    if not (named := [each for each in sound if name in (None, each.path.name)]):
        raise StationError(f"{folder} holds no backup" + (f" named {name}" if name else ""))
    return named[-1]


def faults_of(pictures: PictureFolder, names: list[str]) -> list[str]:
    """Why each picture that is missing or damaged cannot be used."""
    faults = []
    for name in names:
        try:
            pictures.read(name)
        except StationError as error:
            faults.append(str(error))
    return faults


def files_in(folder: Path) -> list[str]:
    """The database and configuration files that `folder` has."""
    patterns = (DATABASE, *CONFIGURATION)
    return sorted(str(path.relative_to(folder)) for pattern in patterns for path in folder.glob(pattern))


def copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(0o700, exist_ok=True)
    with source.open("rb") as original, whole_file(target) as copy:
        shutil.copyfileobj(original, copy)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def name_for_now() -> str:
    return datetime.now(UTC).strftime(TIME_AS_NAME)
