"""Makes the pictures of the browser view and the reports in docs/images, from simulated slides.

python -m benchmarks.screenshots.pages
"""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from station.browser.address import read_address
from tests.browsing import chromium, on_screen, wait_until_drawn
from tests.running import Station, draw_field

IMAGES = Path(__file__).parents[2] / "docs" / "images"
WINDOW = {"width": 1360, "height": 820}
REPORT_WINDOW = {"width": 1020, "height": 1560}


def simulated_case(station, name, workflow, label, size, places_um):
    station.send("new_case", name, workflow=workflow)
    for number, x_um in enumerate(places_um, 1):
        path = station.home.data / f"simulated-{number}.png"
        station.capture(*draw_field(path, label, workflow=workflow, x_um=x_um, size=size))
    case = station.store.cases.named(name)
    station.store.cases.update(case.id, simulated=True)
    station.send("field", str(len(places_um)))
    view = station.settled()
    assert view.assessment.label, view.assessment.reason
    return view


def nearest_object(station, field, x, y):
    """Its number and its centre."""
    measurements = station.store.fields.measurements(field.id)
    row = np.hypot(*(measurements.centres - (x, y)).T).argmin()
    return int(measurements.ids[row]), measurements.centres[row].tolist()


def save(page, name, **options):
    """With a palette, which keeps the file small."""
    page.wait_for_timeout(1000)
    picture = Image.open(io.BytesIO(page.screenshot(**options))).convert("RGB")
    picture = picture.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    picture.save(IMAGES / f"{name}.png", optimize=True)


def show_tissue(station, page):
    field = simulated_case(station, "DEMO-1", "tissue", "high grade", (960, 480), (0, 400)).fields[-1]
    station.send("exclude", field=field.id, object=nearest_object(station, field, 300, 120)[0])
    station.settled()
    page.goto(read_address(station.home).url)
    wait_until_drawn(page)
    page.mouse.move(*on_screen(page, field, *nearest_object(station, field, 620, 100)[1]))
    save(page, "browser")
    station.send("sign", "high grade", user="demonstration")


def show_smear(station, page):
    field = simulated_case(station, "DEMO-2", "smear", "MCL", (1040, 540), (0, 400, 800)).fields[-1]
    station.send("cell", field=field.id, object=nearest_object(station, field, 520, 270)[0])
    station.settled()
    page.goto(read_address(station.home).url)
    wait_until_drawn(page)
    save(page, "browser-smear")


def show_reports(station, page):
    report, validation = station.home.data / "report.html", station.home.data / "validation.html"
    station.run("case", "export", "DEMO-1", "--out", report)
    station.run("library", "evaluate", "--jobs", 1, "--report", validation)
    page.set_viewport_size(REPORT_WINDOW)
    for path in (report, validation):
        page.goto(path.as_uri())
        save(page, path.stem)


def main():
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, Station(folder) as station:
        station.train_on_drawings("tissue").train_on_drawings("smear")
        station.store.references.mark_simulated()
        station.start()
        with chromium(shutil.which("chromium")) as browser:
            page = browser.new_page(viewport=WINDOW, locale="en-GB")
            show_tissue(station, page)
            show_smear(station, page)
            show_reports(station, page)


if __name__ == "__main__":
    main()
