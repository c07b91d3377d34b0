"""Makes the pictures of the two reports in docs/images, from simulated slides.

python -m benchmarks.screenshots.reports
"""

import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.screenshots.pages import save
from tests.browsing import chromium
from tests.running import Station, draw_field

HEIGHTS = {"report": 2260, "validation": 1560}
ITEMS = "procedure=transurethral resection", "invasion=not identified", "muscularis_propria=present"


def write_pages(station, folder):
    station.train_on_drawings("tissue")
    station.store.references.mark_simulated()
    station.start()
    station.send("new_case", "DEMO-1", patient="simulated")
    for number, x_um in enumerate((0, 400), 1):
        station.capture(*draw_field(folder / f"simulated-{number}.png", x_um=x_um, size=(960, 480)))
    station.store.cases.update(station.store.cases.named("DEMO-1").id, simulated=True)
    field = station.record().fields[0]
    station.send("exclude", field=field.id, object=int(station.store.fields.measurements(field.id).ids[20]))
    for item in ITEMS:
        station.send("item", item)
    station.record()
    station.send("sign", "high grade", user="demonstration")
    station.run("case", "export", "DEMO-1", "--out", folder / "report.html")
    station.run("library", "evaluate", "--jobs", 1, "--report", folder / "validation.html")


def main():
    os.environ["LOGNAME"] = "demonstration"
    with (
        tempfile.TemporaryDirectory() as name,
        Station(Path(name, "home")) as station,
    ):
        write_pages(station, Path(name))
        with chromium(shutil.which("chromium")) as browser:
            for page_name, height in HEIGHTS.items():
                page = browser.new_page(viewport={"width": 1020, "height": height}, locale="en-GB")
                page.goto(Path(name, f"{page_name}.html").as_uri())
                save(page, page_name)


if __name__ == "__main__":
    main()
