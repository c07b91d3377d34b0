"""Where a station keeps its things, and the lock that makes it one station."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from station import FOLDER_NAME
from station.errors import StationError

NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "9p", "afs", "ceph", "lustre", "davfs"} | {
    f"fuse.{name}" for name in ("sshfs", "glusterfs", "rclone", "gvfsd-fuse", "s3fs")
}


@dataclass(frozen=True)
class Home:
    config_folder: Path
    data: Path

    @classmethod
    def at(cls, folder: Path) -> "Home":
        return cls(folder.absolute(), folder.absolute())

    @classmethod
    def find(cls) -> "Home":
        if folder := os.environ.get("STATION_HOME"):
            return cls.at(Path(folder).expanduser())
        return cls(platformdirs.user_config_path(FOLDER_NAME), platformdirs.user_data_path(FOLDER_NAME))

    @property
    def config(self) -> Path:
        return self.config_folder / "config.yaml"

    @property
    def database(self) -> Path:
        return self.data / "station.sqlite"

    @property
    def pictures(self) -> Path:
        return self.data / "pictures"

    @property
    def run(self) -> Path:
        """Sockets, the lock and the browser view's token."""
        return self.data / "run"

    def create(self) -> None:
        """Makes the folders, which only this user can enter."""
        for folder in (self.config_folder, self.data, self.pictures, self.run):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if folder.stat().st_mode & 0o077:
                folder.chmod(0o700)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Held by the daemon, and by whatever must not run beside it."""
        self.create()
        with (self.run / "lock").open("w") as lock:
            for _ in range(10):  # `in_use` holds the lock for an instant
                if _try_lock(lock.fileno(), fcntl.LOCK_EX):
                    break
                time.sleep(0.03)
            else:
                raise StationError(f"a station is already running in {self.data}")
            yield

    def in_use(self) -> bool:
        try:
            with (self.run / "lock").open() as lock:
                return not _try_lock(lock.fileno(), fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    def check_local(self, mounts: Path = Path("/proc/self/mounts")) -> None:
        """SQLite's write-ahead log needs shared memory, which a network share cannot give."""
        kinds = {}
        for line in mounts.read_text(errors="surrogateescape").splitlines():
            _, point, kind, *_ = line.split()
            kinds[Path(point.replace("\\040", " "))] = kind
        database = self.database.resolve()
        kind = next((kinds[folder] for folder in database.parents if folder in kinds), "")
        if kind in NETWORK_FILE_SYSTEMS:
            raise StationError(
                f"{self.data} is on a network share ({kind}), where SQLite can corrupt its database: "
                "set STATION_HOME to a local folder and send backups to the share"
            )


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
