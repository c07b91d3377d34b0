"""Health checks. Each gives a sentence when all is well, and otherwise raises the cause with its remedy."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Literal

import msgspec

from station.bus.client import Client
from station.cameras.sources import open_camera, source_name
from station.errors import StationError
from station.home import Home
from station.settings import Settings, load_settings
from station.speech import checks as speech
from station.store.pictures import NAMES_IN_USE, PictureFolder
from station.store.store import Store
from station.support.text import counted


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
        self._objective = ""
        self._camera_knows_scale = False

    def examine(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], str]] = {
            "permissions": self._permissions,  # first: opening the store mends the folders' modes
            "configuration": self._configuration,
            "disk": self._disk,
            "database": self._database,
            "pictures": self._pictures,
            "camera": self._check_camera,
            "calibration": self._calibration,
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
        names, faults = self._store.db.column(NAMES_IN_USE), []
        for name in names:
            try:
                self._store.pictures.read(name)
            except StationError as error:
                faults.append(error)
        if faults:
            raise StationError(
                f"{len(faults):,} of {len(names):,} are bad ({faults[0]}): "
                f"copy the file of the same name from a backup's pictures into {self._home.pictures}"
            )
        return f"{counted(len(names), 'hash', 'hashes')} verified"

    def _check_camera(self) -> str:
        source = self._settings.source
        if self._home.in_use():  # the daemon holds the camera
            capture = Client(self._home, "command line").status().of("capture")
            self._camera, self._objective = capture.values.get("camera"), capture.values.get("objective", "")
            self._camera_knows_scale = capture.values.get("knows_scale", False)
            if capture.values.get("camera_lost"):
                raise StationError(f"{capture.detail}: check its cable or address, and see `station cameras`")
        elif source != "none":
            self._camera, self._objective = source_name(source), self._store.calibrations.objective
            with closing(open_camera(source, self._settings.workflow)) as camera:
                try:
                    frame = camera.read()
                except StationError as error:
                    raise StationError(
                        f"{error}: check `source` in the configuration, and `station cameras`"
                    ) from None
                self._camera, self._camera_knows_scale = camera.name, frame.mpp is not None
        if self._camera is None:
            raise _Skipped("no source is set, so only files can be captured")
        return f"{self._camera} gives pictures"

    def _calibration(self) -> str:
        if self._camera is None:
            raise _Skipped("there is no camera")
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
