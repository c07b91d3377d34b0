"""Pictures as files named by their SHA-256."""

import hashlib
import re
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from station.errors import StationError
from station.store.database import Database
from station.support.files import sync_folder, write_whole

_USES = (
    ("fields", "picture"),
    ("fields", "flat_field"),
    ("reference_fields", "picture"),
    ("reference_fields", "flat_field"),
    ("calibrations", "flat_field"),
)
NAMES_IN_USE = " UNION ".join(
    f"SELECT {column} FROM {table} WHERE {column} NOT NULL" for table, column in _USES
)
_IS_USED = (
    " UNION ALL ".join(f"SELECT 1 FROM {table} WHERE {column} = ?1" for table, column in _USES) + " LIMIT 1"
)
ORPHAN_AGE_S = 3600


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class PictureFolder:
    def __init__(self, folder: Path, reserve_mb: int = 0) -> None:
        self.folder = folder
        self.reserve_mb = reserve_mb

    def path(self, name: str) -> Path:
        if not re.fullmatch("[0-9a-f]{64}", name):
            raise StationError("that is not the name of a stored picture")
        return self.folder / name[:2] / name

    def free_mb(self) -> int:
        return shutil.disk_usage(self.folder).free >> 20

    def put(self, data: bytes) -> str:
        """Its name, once it is safely on the disk. Storing a picture again mends a damaged copy."""
        if (free_mb := self.free_mb()) - (len(data) >> 20) < self.reserve_mb:
            raise StationError(f"the disk is nearly full: {free_mb} MB free, {self.reserve_mb} MB reserved")
        name = digest(data)
        path = self.path(name)
        if not path.parent.exists():
            path.parent.mkdir(0o700, exist_ok=True)
            sync_folder(self.folder)
        write_whole(path, data)
        return name

    def read(self, name: str) -> bytes:
        try:
            data = self.path(name).read_bytes()
        except OSError as error:
            raise StationError(f"the stored picture {name[:12]} cannot be read: {error.strerror}") from None
        if digest(data) != name:
            raise StationError(f"the stored picture {name[:12]} is damaged: its hash does not match")
        return data


class Pictures(PictureFolder):
    """The station's own folder, whose files live as long as a row names them."""

    def __init__(self, db: Database, folder: Path, reserve_mb: int) -> None:
        super().__init__(folder, reserve_mb)
        self._db = db

    def check_present(self, name: str) -> None:
        """Called in the transaction that names a picture, so that its deletion cannot come between."""
        if not self.path(name).exists():
            raise StationError("the picture was deleted while it was being stored: try again")

    def release(self, names: Iterable[str]) -> None:
        """Notes, with the change that lets go of them, pictures for `discard_released` to delete."""
        for name in names:
            self._db.insert("released_pictures", replace=True, picture=name)

    def discard_released(self) -> None:
        """Deletes those that no row names. Call it after a commit, never inside a change."""
        if names := self._db.column("SELECT picture FROM released_pictures"):
            with self._db.transaction():
                for name in names:
                    if not self._db.value(_IS_USED, name):
                        self.path(name).unlink(missing_ok=True)
                    self._db.run("DELETE FROM released_pictures WHERE picture = ?", name)

    def sweep(self, turn: int) -> None:
        """Clears one of the 256 subfolders of what an interrupted or refused capture left behind."""
        before = time.time() - ORPHAN_AGE_S
        old = [path for path in self.folder.glob(f"{turn % 256:02x}/*") if path.stat().st_mtime < before]
        for path in old:
            if path.suffix == ".partial":
                path.unlink()
        names = [path.name for path in old if re.fullmatch("[0-9a-f]{64}", path.name)]
        self.release(name for name in names if not self._db.value(_IS_USED, name))
