"""systemd units with this installation's real paths."""

import getpass
import os
import pwd
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

import platformdirs

from station import FOLDER_NAME, shipped
from station.errors import StationError
from station.home import Home
from station.settings import load_settings
from station.upkeep.destination import sign_of_absent_disk

SERVICE, BACKUP, TIMER = "station.service", "station-backup.service", "station-backup.timer"


@dataclass(frozen=True)
class Units:
    system: bool

    @property
    def folder(self) -> Path:
        return (
            Path("/etc/systemd/system")
            if self.system
            else platformdirs.user_config_path() / "systemd" / "user"
        )

    @property
    def user(self) -> str:
        """The one whose station it is: under sudo, the one who called it."""
        return (self.system and os.environ.get("SUDO_USER")) or getpass.getuser()

    @property
    def home(self) -> Home:
        if self.user == getpass.getuser() or os.environ.get("STATION_HOME"):
            return Home.find()
        theirs = Path(pwd.getpwnam(self.user).pw_dir)
        return Home(theirs / ".config" / FOLDER_NAME, theirs / ".local" / "share" / FOLDER_NAME)

    def render(self, backup_to: Path | None) -> dict[str, str]:
        """Each unit's name with its text."""
        home = self.home
        variables = {"STATION_HOME": home.data}
        if home.config_folder != home.data:
            variables = {"XDG_CONFIG_HOME": home.config_folder.parent, "XDG_DATA_HOME": home.data.parent}
        if self.system:
            variables["NUMBA_CACHE_DIR"] = home.data / "cache"
        writable = " ".join(_quoted(folder) for folder in dict.fromkeys([home.data, home.config_folder]))
        if self.system and (handoff := load_settings(home.config).handoff).to and handoff.address is None:
            folder = (
                Path(f"~{self.user}{handoff.to[1:]}").expanduser() if handoff.to[0] == "~" else handoff.to
            )
            writable += " " + _quoted(f"-{folder}")  # with the dash, it may be absent
        values = {
            "station": f"{_quoted(sys.executable)} -P -m tui.cli",
            "options": " --no-voice" * self.system,
            "environment": "\n".join(
                f"Environment={_quoted(f'{name}={path}')}" for name, path in variables.items()
            ),
            "confinement": _fill("system-confinement.conf", user=self.user, writable=writable) * self.system,
            "drivers": _fill("system-drivers.conf") * self.system,
            "target": self._target(SERVICE),
            "as_user": f"User={self.user}" * self.system,
            "folder": _quoted(backup_to.absolute()).replace("$", "$$") if backup_to else "",
        }
        return {
            name: _fill(name, **values) for name in ([SERVICE, BACKUP, TIMER] if backup_to else [SERVICE])
        }

    def install(self, backup_to: Path | None) -> bool:
        """Writes and enables the units. False if no manager is running to start them now."""
        if backup_to and (sign := sign_of_absent_disk(backup_to.absolute())):
            raise StationError(f"{sign}: mount its disk or share, or first run `station backup PATH --new`")
        units, home = self.render(backup_to), self.home
        as_user = None if self.user == getpass.getuser() else pwd.getpwnam(self.user)
        subprocess.run(
            ["mkdir", "-p", "-m", "700", home.config_folder, home.data],
            user=as_user and as_user.pw_uid,
            group=as_user and as_user.pw_gid,
            check=False,  # systemd names a folder that is not there
        )
        for name, text in units.items():
            self._link(name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, "utf-8")
            (self.folder / name).chmod(0o644)
        for name in (enabled := [name for name in units if name != BACKUP]):
            self._link(name).unlink(missing_ok=True)
            # What `systemctl enable` does, but needing no manager.
            self._link(name).symlink_to(self.folder / name)
        if self._systemctl("daemon-reload") is not None:
            return False
        if complaint := self._systemctl("restart", *enabled):
            raise StationError(f"the unit is installed but did not start: {complaint}")
        return True

    def uninstall(self) -> list[str]:
        """The units that were removed. The data stays."""
        names = [name for name in (SERVICE, TIMER, BACKUP) if (self.folder / name).exists()]
        if not names:
            raise StationError(f"no station unit is installed in {self.folder}")
        self._systemctl("stop", *names)
        for name in names:
            self._link(name).unlink(missing_ok=True)
            (self.folder / name).unlink()
        self._systemctl("daemon-reload")
        return names

    def _target(self, name: str) -> str:
        return (
            "timers.target" if name != SERVICE else "multi-user.target" if self.system else "default.target"
        )

    def _link(self, name: str) -> Path:
        return self.folder / f"{self._target(name)}.wants" / name

    def _systemctl(self, *arguments: str) -> str | None:
        """Its complaint, if it fails."""
        if not shutil.which("systemctl"):
            return "systemctl is not installed"
        command = ["systemctl", "--system" if self.system else "--user", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return " ".join(done.stderr.split()) if done.returncode else None


def _fill(name: str, **values: str) -> str:
    return Template((shipped.SYSTEMD / name).read_text("utf-8")).substitute(values)


def _quoted(value: object) -> str:
    """As systemd.syntax(7) reads it, with specifiers switched off."""
    text = str(value).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{text}"'
