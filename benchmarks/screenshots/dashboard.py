"""Photographs the real dashboard, on simulated slides, into docs/images.

    python -m benchmarks.screenshots.dashboard

Needs Debian's xvfb, xterm, xdotool and fonts-dejavu-core.
"""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageGrab

from station.bus.live import LiveView
from tests.running import STATION, Station, draw_field, until

IMAGES = Path(__file__).parents[2] / "docs" / "images"
XTERM = ["xterm", "-ti", "vt340", "-fa", "DejaVu Sans Mono", "-fs", "12", "-geometry", "120x36", "-b", "0"]
XTERM += ["-bw", "0", "-xrm", "*numColorRegisters: 256", "-xrm", "*maxGraphicSize: 2000x2000"]
SETTLE_S = 3
PAGES = (  # each with the keys that lead to it from the one before
    ("case", "2"),
    ("evidence", "Tab", "Tab", "Tab"),
    ("similar", "Tab"),
    ("cases", "3"),
    ("library", "4"),
    ("health", "5"),
)
CASES = [
    *(
        (f"S-04{number:02}", "tissue", ("low grade", "high grade")[number % 3 == 0], 1)
        for number in range(1, 7)
    ),
    ("H-0092", "smear", "normal", 1),
    ("H-0093", "smear", "MCL", 5),
]


def add_cases(station):
    for seed, (name, workflow, label, fields) in enumerate(CASES, 100):
        station.send("new_case", name, workflow=workflow, patient=f"P-{seed}")
        for place in range(fields):
            path = station.home.data / "field.png"
            station.capture(*draw_field(path, label, seed, workflow, 700 * place, (768, 576)))
        case = station.record().case
        station.store.cases.update(case.id, simulated=True)  # files do not say that they were drawn
        station.store.cases.revise(case.id)
        station.record()
        if seed < 105:
            station.send("sign", label, user="demo", override=True)


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def await_sharp_view(station, for_s=0.8):
    blurred_at = time.monotonic()
    for view in station.client.follow(live=True):
        if isinstance(view, LiveView):
            if view.quality.focus < 0.8:
                blurred_at = time.monotonic()
            elif time.monotonic() - blurred_at > for_s:
                return


def photograph(station, display):
    environment = station.environment | {"DISPLAY": display, "LC_ALL": "C.UTF-8"}

    def press(*keys):
        subprocess.run(["xdotool", "mousemove", "0", "0", "key", "--delay", "500", *keys], env=environment)
        time.sleep(SETTLE_S)

    def save(name):
        screen = ImageGrab.grab(xdisplay=display).convert("RGB")
        colours = screen.crop(screen.getbbox()).quantize(method=Image.Quantize.FASTOCTREE)
        colours.save(IMAGES / f"dashboard-{name}.png", optimize=True)

    with started([*XTERM, "-e", "env", "COLORTERM=truecolor", *STATION, "dashboard"], env=environment):
        until(lambda: station.client.status().live_fps)
        station.send("enter", "wbc=18.4")
        station.record()
        press("2", "Right", "y")
        save("smear")
        station.send("new_case", "S-0409", patient="P-110")
        press("1")
        station.send("survey_on")
        until(lambda: len(station.store.fields.of(station.store.cases.current())) >= 4, 300)
        station.send("survey_off")
        station.record()
        await_sharp_view(station)
        save("live")
        for name, *keys in PAGES:
            press(*keys)
            save(name)


def main():
    IMAGES.mkdir(exist_ok=True)
    server = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1300x800x24"]
    with (
        tempfile.TemporaryDirectory() as folder,
        Station(folder) as station,
        started(server, stdout=subprocess.PIPE, text=True) as screen,
    ):
        station.train_on_drawings().train_on_drawings("smear").store.references.mark_simulated()
        add_cases(station.start("sim:768x576/0.5"))
        photograph(station, f":{screen.stdout.readline().strip()}")


if __name__ == "__main__":
    main()
