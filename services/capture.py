"""Owns the camera: stores fields, and feeds live frames to segmentation while someone is watching."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from services.base import Service
from services.pulse import TICK_S, Handover
from station.bus.messages import Event, Reply, Request
from station.cameras.folder import FolderCamera
from station.cameras.protocol import Camera
from station.cameras.sources import open_camera
from station.cameras.virtual import VirtualMicroscope
from station.casework.automatic import Automatic, Mode
from station.casework.calibration import Calibrator, Shot, objective_name
from station.casework.follower import Follower
from station.casework.intake import Intake
from station.casework.navigator import Navigator, show_worst_area
from station.casework.target import case_of
from station.casework.viewfinder import Viewfinder
from station.casework.watched_folder import WatchedFolder, dismiss_waiting, take_waiting
from station.errors import StationError
from station.imaging.decode import decode_picture
from station.imaging.encode import encode_lossless
from station.imaging.frame import Frame
from station.slides.pose import Pose
from station.support.text import counted, parse_mpp

NO_CAMERA = "no camera: give `station run` a --source, or capture files"


class Capture(Service):
    topics = ("live.wanted", "case.")

    def __init__(self, handover: Handover) -> None:
        super().__init__(handover)
        settings, camera = self.settings, None
        if settings.source != "none":
            first_start = not handover.crashed_in
            camera = open_camera(settings.source, settings.workflow, settings.camera, first_start)
        self._viewfinder = Viewfinder(camera, self.wake) if camera else None
        self._calibrator = Calibrator(self.store, camera)
        self._intake = Intake(self.store)
        self._navigator = Navigator(self._intake)
        self._automatic = Automatic(self.store, self._intake, self._navigator, handover.daemon_started)
        self._folder = None
        if isinstance(camera, FolderCamera):
            self.tick_s = 0.2
            self._folder = WatchedFolder(
                self.store, camera, self._calibrator, self._intake, handover.daemon_started
            )
        if self.store.db.get("watching a folder", False) != bool(self._folder):
            self.store.db.set("watching a folder", bool(self._folder))
        self._follower = self._viewfinder and Follower(
            self.store,
            self._viewfinder,
            self._calibrator,
            self._navigator,
            self._automatic,
            self.bus.newest_out("frames").send,
        )
        self._refusal = ""  # of the last capture that nobody asked for
        self._health: tuple[float, dict[str, Any]] = 0.0, {}
        decode_picture(encode_lossless(np.zeros((8, 8, 3), np.uint8)), "warm-up")

    def handle(self, request: Request) -> Reply:
        if request.name == "check_folder":
            if self._folder:
                self._folder.check_settled()
            return Reply("No picture is on its way")
        if request.name == "move":
            if not (virtual := self._virtual()):
                raise StationError(
                    "the station moves no real stage: only a slide file can be moved from here"
                )
            virtual.move(request.value or "")
            return Reply("Moved")
        if request.name == "capture" and self._folder and not request.picture:
            self._folder.check_settled()
            return self.store.journal.once(request, partial(self._folder.claim, request))
        reply = self.store.journal.once(request, self._prepare(request))
        if request.name == "worst_area":
            self.publish(
                Event("case.changed", reply.case, reply.field, reply.text, {"command": request.name})
            )
        else:
            self._announce(reply)
        return reply

    def _prepare(self, request: Request) -> Callable[[], Reply]:
        """Does the slow part of a command; what it returns does the rest, under the write lock."""
        view = self._viewfinder.newest if self._viewfinder else None
        mode: Mode = "survey" if request.name.startswith("survey") else "automatic"
        match request.name:
            case "capture":
                return self._prepare_capture(request)
            case "automatic_on" | "survey_on":
                self._camera()
                if self._folder:
                    raise StationError("pictures saved into the watched folder join the case by themselves")
                return lambda: self._automatic.switch_on(case_of(self.store, request), mode)
            case "automatic_off" | "survey_off":
                return partial(self._automatic.switch_off, mode)
            case "worst_area":
                return partial(show_worst_area, self.store, request, self._navigator)
            case "objective":
                if virtual := self._virtual():
                    virtual.change_objective(objective_name(request.value))
                    return partial(Reply, f"Objective {objective_name(request.value)}")
                return lambda: Reply(self._calibrator.change_objective(request.value))
            case "scale":
                self._camera()
                mpp = parse_mpp(request.value or "")
                return lambda: Reply(self._calibrator.set_scale(mpp, view, request.objective, request.width))
            case "blank":
                self._camera()
                blank = self._file(request) if request.picture else self._camera().at(request.moment)
                return lambda: Reply(self._calibrator.set_blank(blank, view))
            case "take_waiting":
                if self._folder is None:
                    raise StationError("the source is not a watched folder")
                return partial(take_waiting, self.store, request)
        return partial(dismiss_waiting, self.store, request)

    def _prepare_capture(self, request: Request) -> Callable[[], Reply]:
        case = case_of(self.store, request)
        self._intake.check_room(case)
        if request.picture:
            picture, shot = request.picture, Shot(self._file(request), request.value or "a file")
        else:
            raw = self._camera().at(request.moment)
            shot = self._calibrator.shot(raw, stated_mpp=request.mpp)
            picture = self.store.pictures.put(encode_lossless(raw.rgb))
        candidate = self._intake.examine(
            case, shot, self._navigator.lead(shot.frame) if case == self.store.cases.current() else None
        )

        def add() -> Reply:
            reply = self._intake.add(request, candidate, picture)
            self._navigator.anchor(shot.frame, reply.field or 0, Pose())
            return reply

        return add

    def _file(self, request: Request) -> Frame:
        return decode_picture(
            self.store.pictures.read(request.picture or ""), request.value or "the file", request.mpp
        )

    def _camera(self) -> Viewfinder:
        if self._viewfinder is None:
            raise StationError(NO_CAMERA)
        return self._viewfinder

    def _virtual(self) -> VirtualMicroscope | None:
        camera = self._viewfinder and self._viewfinder.camera
        return camera if isinstance(camera, VirtualMicroscope) else None

    def _announce(self, reply: Reply, **values: bool) -> None:
        topic = "field.captured" if reply.field else "capture.changed"
        self.publish(
            Event(topic, reply.case, reply.field, reply.text, {"refused": True} if reply.refused else values)
        )
        self._refusal, self._health = reply.text if reply.refused else "", (0.0, {})

    def notice(self, event: Event) -> None:
        if event.topic == "live.wanted" and self._follower:
            self._follower.renew_lease()
        elif event.values.get("command") == "undo" and self._automatic.mode == "survey":
            self._announce(self._automatic.switch_off())  # or it would capture the field again

    def work(self) -> bool:
        if self._folder:
            if self._folder.sort_arrivals():
                return True
            if reply := self._folder.take_next():
                self._announce(reply)
                return True
        if self._follower and (reply := self._follower.follow()):
            self._announce(reply, **{"survey": True} if self._automatic.mode == "survey" else {})
        return False

    def health(self) -> dict[str, Any]:
        if time.monotonic() - self._health[0] > TICK_S / 2:
            self._health = time.monotonic(), self._describe()
        return self._health[1]

    def _describe(self) -> dict[str, Any]:
        viewfinder, waiting = self._viewfinder, self.store.arrivals.count_waiting() if self._folder else 0
        lost = viewfinder.lost if viewfinder else None
        full = self.store.pictures.free_mb() < self.settings.reserve_mb
        faults = [
            lost,
            self._refusal,
            f"{counted(waiting, 'picture')} waiting for a case" if waiting else None,
            "the disk is full: captures are refused" if full else None,
        ]
        trouble = "; ".join(filter(None, faults))
        return {
            "detail": trouble or (_camera_text(viewfinder.camera) if viewfinder else "no camera"),
            "trouble": bool(trouble),
            "camera": viewfinder.camera.name if viewfinder else None,
            "camera_identity": viewfinder.camera.identity if viewfinder else None,
            "camera_mode": viewfinder.camera.mode if viewfinder else None,
            "camera_lost": bool(lost),
            "knows_scale": bool(viewfinder and viewfinder.newest and viewfinder.newest.mpp),
            "objective": self._calibrator.objective(viewfinder.newest if viewfinder else None),
            "automatic": self._automatic.mode == "automatic",
            "survey": self._automatic.mode == "survey",
            "watches_folder": self._folder is not None,
            "movable": self._virtual() is not None,
            "waiting": waiting,
        }

    def close(self) -> None:
        if self._viewfinder:
            self._viewfinder.camera.close()


def _camera_text(camera: Camera) -> str:
    return f"{camera.name}: {camera.mode}" if camera.mode else camera.name


if __name__ == "__main__":
    Capture.main()
