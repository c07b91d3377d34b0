"""Tracking, loops, surveys and the cost of overlap, on a simulated stage over real pictures."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import monuseg, mosaic
from station.casework.calibration import Shot
from station.imaging.decode import read_picture
from station.imaging.encode import encode_png
from station.imaging.frame import Frame
from station.imaging.quality import judge
from station.imaging.resize import rescale
from station.record.reader import read_record
from station.slides.tracker import Tracker
from station.workflows.registry import build_slide
from tests.desk import Desk
from tests.running import Station, until
from tests.stage_video import StageCamera, hand_path, serpentine
from training.public_data import DATA

MPP, SIZE = 0.5, (480, 360)


def tracking(canvas, widths_per_s):
    """The breaks in a track round the canvas."""
    right, bottom = canvas.shape[1] - SIZE[0], (canvas.shape[0] - SIZE[1]) * 1j
    path = hand_path([0, right, right + bottom, bottom, 0], widths_per_s * SIZE[0])
    tracker = Tracker()
    tracks = [
        tracker.follow(each, judge(each).tissue) for each in StageCamera(canvas, MPP, SIZE, path).frames()
    ]
    return len({track and track.run for track in tracks}) - 1


def place_errors(desk, camera, moments):
    """In µm, once the map and the truth have the same mean."""
    record = read_record(desk.store, desk.store.cases.current().name)
    found = np.array([complex(*field.position_um) for field in record.fields if field.position_um])
    if len(record.maps) > 1:
        return {"maps": len(record.maps)}
    errors = found - [camera.corner(moment) * MPP for moment in moments]
    return {
        "fields": len(found),
        "last against first µm": round(abs(errors[-1] - errors[0]), 2),
        "worst µm": round(np.abs(errors - errors.mean()).max(), 2),
    }


def loops(desk, canvas):
    """Fifty fields round a square: captured at rest with no tracking, and surveyed without stopping."""
    size = (256, 192)
    right, bottom = canvas.shape[1] - size[0], (canvas.shape[0] - size[1]) * 1j
    path = hand_path([0, right, right + bottom, bottom, 0], 0.5 * size[0])
    stops = np.interp(np.linspace(0, 3.98, 50), range(5), [0, right, right + bottom, bottom, 0])
    desk.do("new_case", "at rest")
    for stop in stops:
        desk.add(Frame(StageCamera(canvas, MPP, size, hand_path([stop], 1)).view(0.1), MPP))
    figures = {
        "at rest": place_errors(desk, StageCamera(canvas, MPP, size, (np.arange(50), stops)), range(50))
    }
    desk.do("new_case", "surveyed")
    camera = StageCamera(canvas, MPP, size, path)
    figures["surveyed"] = place_errors(desk, camera, desk.watch(camera.frames(2), survey=True))
    return figures


def wrongly_joined(desk):
    """Fields of different patients, through one dusty camera."""
    desk.do("new_case", "strangers")
    for frame in monuseg()[0]:
        for corner in (0, 250 + 300j):
            camera = StageCamera(rescale(frame.rgb, 0.5), MPP, (240, 180), hand_path([corner], 1))
            desk.add(Frame(camera.view(0.1), MPP))
    fields = desk.store.fields.of(desk.store.cases.current())
    return {"fields": len(fields), "joined": sum(bool(field.overlaps) for field in fields)}


def overlap_ms(desk):
    """To place one more field of a sweep, after 10 and after 1,000."""
    desk.do("new_case", "sweep")
    canvas, times = build_slide("tissue", "high grade", 1).view(0, 0, 40 * 180 + 256, 25 * 135 + 192, MPP), []
    for number in range(1000):
        row, step = divmod(number, 40)
        x, y = 180 * (39 - step if row % 2 else step), 135 * row
        frame = Frame(canvas[y : y + 192, x : x + 256].copy(), MPP)
        started = time.process_time()
        desk.intake.examine(desk.store.cases.current(), Shot(frame, "camera"))
        times.append(time.process_time() - started)
        desk.add(frame)
    return {f"field {at}": round(1000 * np.median(times[at - 8 : at]), 1) for at in (10, 100, 1000)}


def survey_of_a_video(folder, canvas):
    """Through the daemon and its video source, against `analyze` of the same area.

    That is pictured twice: as it is, and at rest through the simulated camera's blur, noise and JPEG.
    """
    folder.mkdir()
    path = hand_path(serpentine(size := canvas.shape[1::-1], SIZE), 0.7 * SIZE[0], rest_s=3)
    video = StageCamera(canvas, MPP, SIZE, path).record(folder / "stage.avi")
    wholes = {
        "clean": canvas,
        "through the camera": StageCamera(canvas, MPP, size, hand_path([0], 1)).view(0),
    }
    with Station(folder / "video") as station:
        station.start(video).send("new_case", "video")
        until(lambda: station.send("scale", str(MPP), objective="20"))
        station.send("survey_on")
        time.sleep(path[0][-1] + 1)  # it plays round and round
        station.send("survey_off")
        record = station.record()
        figures = {"survey": record.assessment.count, "maps": [each.summary for each in record.maps]}
        for name, rgb in wholes.items():
            (whole := folder / "whole.png").write_bytes(encode_png(rgb))
            figures[f"analyze, {name}"] = station.json("analyze", whole, "--mpp", MPP)["measured"]
    return figures


def run():
    skin = read_picture(DATA / "slides/cmu-1-small-region.svs").rgb[700:2500, 700:1900].copy()
    tumours = cv2.resize(mosaic(4000, 3000), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    with tempfile.TemporaryDirectory() as name, Station(Path(name, "home")) as station:
        desk = Desk(station.store)
        return {
            "breaks in tracking, by field widths a second": {
                speed: tracking(tumours, speed) for speed in (1, 2, 3, 4)
            },
            "a loop": loops(desk, tumours),
            "wrongly joined": wrongly_joined(desk),
            "placing a field, CPU ms": overlap_ms(desk),
            "a survey of skin": survey_of_a_video(Path(name, "skin"), skin),
            "a survey of tumours": survey_of_a_video(Path(name, "tumours"), tumours[:1000, :1500].copy()),
        }
