"""Photographs the real dashboard, on simulated slides, into docs/images.

    python -m benchmarks.screenshots.dashboard

Needs Debian's xvfb, xterm, xdotool and fonts-dejavu-core.
"""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageFilter, ImageGrab, ImageStat

from tests.running import STATION, Station, draw_field, until

IMAGES = Path(__file__).parents[2] / "docs" / "images"
XTERM = ["xterm", "-ti", "vt340", "-fa", "DejaVu Sans Mono", "-fs", "12", "-geometry", "120x36", "-b", "0"]
XTERM += ["-bw", "0", "-xrm", "*numColorRegisters: 256", "-xrm", "*maxGraphicSize: 2000x2000"]
SETTLE_S = 4
PAGES = (  # each with the keys that lead to it from the one before
    ("case", "2"),
    ("evidence", "Tab", "Tab", "Tab"),
    ("similar", "Tab"),
    ("cases", "3"),
    ("library", "4"),
    ("health", "5"),
)
CASES = [  # each with the label of every field
    *(
        (f"S-04{number:02}", "tissue", [("low grade", "high grade")[number % 3 == 0]])
        for number in range(1, 6)
    ),
    ("S-0406", "tissue", ["high grade"] * 2),
    ("H-0093", "smear", ["normal"] * 6 + ["MCL"]),
]
VIEW_BOX, FOCUS_BAR = (100, 100, 600, 500), (95, 602, 130, 618)  # on the Live page


def add_cases(station):
    for seed, (name, workflow, labels) in enumerate(CASES, 100):
        station.send("new_case", name, workflow=workflow, patient=f"P-{seed}")
        for place, label in enumerate(labels):
            path = station.home.data / "field.png"
            station.capture(*draw_field(path, label, seed, workflow, 700 * place, (768, 576)))
        case = station.record().case
        station.store.cases.update(case.id, simulated=True)  # files do not say that they were drawn
        station.store.cases.revise(case.id)
        station.record()
        if seed < 105:
            station.send("sign", label, user="demo")


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def sharpness(screen):
    """The simulated stage moves and rests, and is blurred while it moves."""
    red, green, _ = ImageStat.Stat(screen.crop(FOCUS_BAR)).mean
    return green > red, ImageStat.Stat(
        screen.crop(VIEW_BOX).getchannel("G").filter(ImageFilter.FIND_EDGES)
    ).rms[0]


def photograph(station, display):
    environment = station.environment | {"DISPLAY": display, "LC_ALL": "C.UTF-8"}

    def press(*keys):
        subprocess.run(["xdotool", "mousemove", "0", "0", "key", "--delay", "500", *keys], env=environment)
        time.sleep(SETTLE_S)

    def grab(after_s=0):
        time.sleep(after_s)
        return ImageGrab.grab(xdisplay=display).convert("RGB")

    def save(name, screen):
        colours = screen.crop(screen.getbbox()).quantize(method=Image.Quantize.FASTOCTREE)
        colours.save(IMAGES / f"dashboard-{name}.png", optimize=True)

    with started([*XTERM, "-e", "env", "COLORTERM=truecolor", *STATION, "dashboard"], env=environment):
        until(lambda: station.client.status().live_fps)
        station.send("enter", "wbc=8.4")
        station.record()
        press("2", "Right")
        save("smear", grab())
        station.send("new_case", "S-0407", patient="P-110")
        press("1")
        station.send("automatic_on")
        until(lambda: len(station.store.fields.of(station.store.cases.current())) >= 2, 300)
        station.send("automatic_off")
        station.record()
        save("live", max((grab(0.4) for _ in range(60)), key=sharpness))
        station.send("open_case", "S-0406")
        for name, *keys in PAGES:
            press(*keys)
            save(name, grab())


def main():
    IMAGES.mkdir(exist_ok=True)
    server = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1300x800x24"]
    with (
        tempfile.TemporaryDirectory() as folder,
        Station(folder) as station,
        started(server, stdout=subprocess.PIPE, text=True) as screen,
    ):
        station.train_on_drawings().store.references.mark_simulated()
        add_cases(station.start("sim:768x576/0.5"))
        photograph(station, f":{screen.stdout.readline().strip()}")


if __name__ == "__main__":
    main()
