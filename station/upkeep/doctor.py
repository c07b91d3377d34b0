"""Health checks. Each gives a sentence when all is well, and otherwise raises the cause with its remedy."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal

import msgspec

from station.bus.client import Client
from station.cameras.protocol import STARTING, CameraStarting
from station.cameras.sources import open_camera
from station.errors import StationError
from station.handoff.standing import check_handoff, check_templates
from station.home import Home
from station.settings import Settings, load_settings
from station.speech import checks as speech
from station.store.pictures import NAMES_IN_USE, PictureFolder
from station.store.store import Store
from station.support.text import counted
from station.upkeep.destination import used_folders
from station.upkeep.snapshots import choose_snapshot, faults_of

CAMERA_START_S = 30.0
OLDEST_BACKUP = timedelta(days=7)


class Finding(msgspec.Struct):
    check: str
    state: Literal["ok", "failed", "skipped"]
    text: str


class _Skipped(Exception):
    pass


class Doctor:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._open = ExitStack()
        self._settings = Settings()
        self._camera: str | None = None
        self._identity = self._objective = ""
        self._camera_knows_scale = False

    def examine(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], str]] = {
            "permissions": self._permissions,  # first: opening the store mends the folders' modes
            "configuration": self._configuration,
            "disk": self._disk,
            "database": self._database,
            "pictures": self._pictures,
            "backup": self._backup,
            "camera": self._check_camera,
            "calibration": self._calibration,
            "report templates": lambda: check_templates(self._store),
            "laboratory system": lambda: check_handoff(self._store),
            "microphone": lambda: self._with_voice(speech.check_microphone),
            "speaker": lambda: self._with_voice(speech.check_speaker),
            "speech model": lambda: self._with_voice(speech.check_speech_model),
        }
        with self._open:
            yield from self._findings(checks)

    def _findings(self, checks: dict[str, Callable[[], str]]) -> Iterator[Finding]:
        for name, check in checks.items():
            try:
                yield Finding(name, "ok", check())
            except _Skipped as reason:
                yield Finding(name, "skipped", str(reason))
            except (StationError, OSError) as error:
                yield Finding(name, "failed", str(error).removeprefix(f"{name}: "))
            except sqlite3.Error as error:
                yield Finding(
                    name, "failed", f"the database cannot be read ({error}): `station restore` a backup"
                )

    @cached_property
    def _store(self) -> Store:
        return self._open.enter_context(closing(Store(self._home, self._settings)))

    def _permissions(self) -> str:
        home = self._home
        for path in (home.config_folder, home.data, home.pictures, home.run, home.database):
            if path.exists() and path.stat().st_uid != os.getuid():
                raise StationError(f"{path} belongs to another user: run as that user, or chown it")
            if path.exists() and path.stat().st_mode & 0o077:
                raise StationError(f"other users can reach {path}: chmod go-rwx it")
        return "only this user can reach the data and the sockets"

    def _configuration(self) -> str:
        self._settings = load_settings(self._home.config)
        return f"{self._home.config} is valid" if self._home.config.exists() else "the defaults are in use"

    def _disk(self) -> str:
        self._home.create()
        self._home.check_local()
        if (free_mb := PictureFolder(self._home.pictures).free_mb()) < self._settings.reserve_mb:
            raise StationError(
                f"{free_mb:,} MB free is below the reserve, so captures are refused: free some space"
            )
        return f"{free_mb:,} MB free on a local disk"

    def _database(self) -> str:
        db = self._store.db
        if (fault := db.value("PRAGMA integrity_check(1)")) != "ok" or db.tuples("PRAGMA foreign_key_check"):
            cause = "a row names one that is gone" if fault == "ok" else " ".join(fault.split())
            raise StationError(f"the database is damaged ({cause}): `station restore` a backup")
        return f"sound, with {counted(db.value('SELECT count(*) FROM cases'), 'case')}"

    def _pictures(self) -> str:
        names = self._store.db.column(NAMES_IN_USE)
        faults = faults_of(self._store.pictures, names)
        if faults:
            raise StationError(
                f"{len(faults):,} of {len(names):,} are bad ({faults[0]}): "
                f"copy the file of the same name from a backup's pictures into {self._home.pictures}"
            )
        return f"{counted(len(names), 'hash', 'hashes')} verified"

    def _backup(self) -> str:
        if not (folders := used_folders(self._store)):
            raise _Skipped("none has been taken: run `station backup PATH`")
        folder = folders[-1]
        try:
            snapshot = choose_snapshot(folder)
        except StationError as error:
            raise StationError(f"{error}: mount its disk or share, or run `station backup` again") from None
        age = datetime.now(UTC) - snapshot.taken
        last = f"the last one, in {folder}, is {_age_in_words(age)}"
        try:
            snapshot.check_files()
            if faults := faults_of(snapshot.pictures, snapshot.manifest.pictures):
                raise StationError(f"it has {counted(len(faults), 'bad picture')}")
            if snapshot.manifest.left_out:
                raise StationError(f"it lacks {counted(snapshot.manifest.left_out, 'picture')}")
        except StationError as error:
            raise StationError(f"{last}, and {error}: run `station backup` again") from None
        if age > OLDEST_BACKUP:
            raise StationError(f"{last}, though sound: run `station backup`, or see why its timer does not")
        return f"{last}, and is sound"

    def _check_camera(self) -> str:
        if self._home.in_use():  # the daemon holds the camera
            mode = self._ask_daemon_about_camera()
        else:
            mode = "" if self._settings.source == "none" else self._try_camera()
        if self._camera is None:
            raise _Skipped("no source is set, so only files can be captured")
        return f"{self._camera} gives pictures" + (f": {mode}" if mode else "")

    def _ask_daemon_about_camera(self) -> str:
        client, until = Client(self._home, "command line"), time.monotonic() + CAMERA_START_S
        while STARTING in (capture := client.status().of("capture")).detail and time.monotonic() < until:
            time.sleep(0.5)
        self._camera, self._objective = capture.values.get("camera"), capture.values.get("objective", "")
        self._identity = capture.values.get("camera_identity") or ""
        self._camera_knows_scale = capture.values.get("knows_scale", False)
        if capture.values.get("camera_lost"):
            raise StationError(f"{capture.detail}; check its cable or address, and see `station cameras`")
        return capture.values.get("camera_mode") or ""

    def _try_camera(self) -> str:
        settings, until = self._settings, time.monotonic() + CAMERA_START_S
        with closing(open_camera(settings.source, settings.workflow, settings.camera)) as camera:
            self._camera, self._objective = camera.name, self._store.calibrations.objective
            while True:
                try:
                    self._camera_knows_scale = camera.read().mpp is not None
                    return camera.mode
                except StationError as error:
                    if not isinstance(error, CameraStarting) or time.monotonic() > until:
                        remedy = "check `source` in the configuration, and `station cameras`"
                        raise StationError(f"{error}; {remedy}") from None
                finally:
                    self._identity = camera.identity

    def _calibration(self) -> str:
        if self._camera is None:
            raise _Skipped("there is no camera")
        calibration = self._store.calibrations.of(self._identity, self._objective)
        if not calibration.mpp:  # the daemon moves what is stored under a camera's name to its identity
            calibration = self._store.calibrations.of(self._camera, self._objective)
        if not calibration.mpp and not self._camera_knows_scale:
            raise StationError("the scale is unknown, so sizes are in pixels: run `station calibrate scale`")
        return "the scale is known" + (
            "" if calibration.flat_field else "; `station calibrate blank` would even the light"
        )

    def _with_voice(self, check: Callable[..., str]) -> str:
        if not self._settings.voice.enabled:
            raise _Skipped("voice is switched off")
        return check(self._settings.voice, self._home)


def _age_in_words(age: timedelta) -> str:
    if age < timedelta(minutes=-1):
        return "dated in the future, so a clock is wrong"
    if age < timedelta(hours=1):
        return f"{counted(max(age // timedelta(minutes=1), 0), 'minute')} old"
    return f"{counted(age.days, 'day') if age.days > 1 else counted(age // timedelta(hours=1), 'hour')} old"
