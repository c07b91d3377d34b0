"""Makes the pictures of the browser page in docs/images, from simulated slides.

python -m benchmarks.screenshots.pages
"""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from station.browser.address import read_address
from station.imaging.encode import encode_png
from station.workflows.registry import build_slide
from tests.browsing import WINDOW, chromium, largest, on_screen, wait_until_drawn
from tests.running import Station, draw_field

IMAGES = Path(__file__).parents[2] / "docs" / "images"
CONFIG = "smear: {library: patients}\nvoice: {enabled: false}\n"


def opened_as_simulated(station, page):
    station.store.cases.update(station.store.cases.current().id, simulated=True)
    station.send("field", "1")
    station.send("patient", "DEMO")  # which has it assessed again
    record = station.record()
    page.goto(read_address(station.home).url)
    wait_until_drawn(page)
    return record


def save(page, name, **options):
    """With a palette, which keeps the file small."""
    page.wait_for_timeout(2000)
    picture = Image.open(io.BytesIO(page.screenshot(**options))).convert("RGB")
    picture = picture.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    picture.save(IMAGES / f"{name}.png", optimize=True)


def show_tissue(station, page):
    station.send("new_case", "DEMO-1")
    for x_um in (0, 480):
        station.capture(*draw_field(station.home.data / "simulated.png", x_um=x_um, size=(1010, 450)))
    field = opened_as_simulated(station, page).fields[0]
    page.mouse.move(*on_screen(page, field, *largest(station, field)[1]))
    save(page, "browser")


def show_map(station, page):
    """A low-grade slide with a high-grade corner."""
    low, high = (build_slide("tissue", label, 100) for label in ("low grade", "high grade"))
    slide = np.hstack([low.view(0, 0, 1150, 1100, low.mpp), high.view(0, 0, 600, 1100, low.mpp)])
    station.send("new_case", "DEMO-2")
    for row, column in ((0, 0), (0, 1), (0, 2), (0, 3), (1, 3), (1, 2), (1, 1), (2, 1), (2, 2)):
        top, left = 290 * row + 15 * column, 380 * column + 20 * row
        (path := station.home.data / "simulated.png").write_bytes(
            encode_png(slide[top : top + 420, left : left + 560])
        )
        station.capture(path, low.mpp)
    layers = opened_as_simulated(station, page).layers
    page.keyboard.press("/")
    if layers:
        page.locator("#layers").get_by_text(layers[0].title).click()
    save(page, "browser-map")


def show_smear(station, page):
    station.send("new_case", "DEMO-3", workflow="smear")
    for seed, label in enumerate(("normal", "normal", "MCL")):
        path = station.home.data / "simulated.png"
        station.capture(*draw_field(path, label, 100 + seed, "smear", size=(1040, 540)))
    station.send("enter", "wbc=12.4")
    opened_as_simulated(station, page)
    page.locator(".tile").nth(1).click()
    save(page, "browser-smear")
    page.locator("#neighbours button").first.click()
    wait_until_drawn(page, "#reference")
    save(page, "browser-compare")


def main():
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, Station(folder, CONFIG) as station:
        station.train_on_drawings("tissue").train_on_drawings("smear")
        station.store.references.mark_simulated()
        station.start()
        with chromium(shutil.which("chromium")) as browser:
            page = browser.new_page(viewport=WINDOW, locale="en-GB")
            for show in (show_tissue, show_map, show_smear):
                show(station, page)


if __name__ == "__main__":
    main()
