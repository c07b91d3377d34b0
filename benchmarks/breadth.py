"""Commands and screens on usual inputs and on very large ones: many cases, and a large field."""

import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.common import median_ms, mosaic, seconds
from benchmarks.copies import copy_signed_case
from benchmarks.processes import cost, settings_for
from station.browser.address import read_address
from station.imaging.encode import encode_jpeg
from station.workflows.registry import DECLARATIONS, build_slide
from tests.browsing import chromium, wait_until_drawn
from tests.running import Station, draw_field
from tests.tui.dashboard.terminal import Terminal


def many_cases(folder, cases):
    """Copies of one signed case, each with its field's row, assessment and audit trail."""
    with Station(folder / f"{cases} cases") as station:
        station.train_on_drawings().start().send("new_case", "B-0", patient="P-0")
        station.capture(*draw_field(folder / "field.png"))
        station.settled()
        station.send("sign", "high grade")
        station.stop()
        copy_signed_case(station.store.db, cases)
        figures, times = {"start s": seconds(station.start)}, []
        for number in range(15):
            station.send("new_case", f"N-{number}")
            times.append(capture_s(station, folder / "field.png", 0.5))
        figures["capture to assessment ms"] = statistics.median(times) * 1000
        for text in ("B-77", "grade"):
            figures[f"search {text!r} in the store ms"] = median_ms(
                lambda text=text: station.store.cases.search(text, limit=50)
            )
        figures["case list B-77 s"] = min(seconds(station.run, "case", "list", "B-77") for _ in range(3))
        figures["stats s"] = seconds(station.run, "stats")
        figures["backup s"] = seconds(station.run, "backup", folder / f"{cases} backed up")
        figures["doctor s"] = seconds(station.run, "doctor")
        station.stop()
        figures["restore s"] = seconds(station.run, "restore", folder / f"{cases} backed up", "--replace")
        return figures


def trained_station(folder, workflow, method):
    return Station(folder, settings_for(workflow, method)).train_on_drawings(workflow).start()


def capture_s(station, *file):
    return seconds(lambda: (station.capture(*file), station.settled()))


def reading_s(station, folder):
    name = station.store.cases.current().name
    figures = {
        "objects": station.record().assessment.count,
        "show s": seconds(station.run, "case", "show", name),
    }
    for form in ("html", "csv", "geojson"):
        figures[f"{form} s"] = seconds(
            station.run, "case", "export", name, "--format", form, "--out", folder / "out"
        )
    return figures | dashboard_s(station) | {"browser s": browser_s(station)}


def dashboard_s(station):
    """From its start to the case's count; then from a key to the pictures, and to the histograms."""
    with Terminal(station) as terminal:
        figures = {"dashboard s": seconds(terminal.read, 60, "Count")}
        cells = bool(station.record().groups)  # then the page opens on their gallery
        steps = (
            ("Case page s", "2", "row 1 of" if cells else "This c"),
            ("histograms s", "\x1b[Z" * (1 + cells), "median"),
        )
        for name, keys, answer in steps:
            terminal.read(1)
            terminal.type(keys)
            figures[name] = seconds(terminal.read, 60, answer)
    return figures


def browser_s(station):
    with chromium(shutil.which("chromium")) as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        return seconds(lambda: (page.goto(read_address(station.home).url), wait_until_drawn(page)))


def large_fields(station, folder, workflow):
    figures, slide = {}, build_slide(workflow)
    for name, size in (("2 megapixels", (1728, 1152)), ("20 megapixels", (5472, 3648))):
        rgb, mpp = (mosaic(*size), 0.25) if workflow == "tissue" else (slide.view(0, 0, *size, 0.1), 0.1)
        (path := folder / "large.jpg").write_bytes(encode_jpeg(rgb, 92))
        station.send("new_case", name)
        figures[name] = {
            "analyze s, MB": cost(station, "analyze", path, "--mpp", mpp),
            "capture s": capture_s(station, path, mpp),
        } | reading_s(station, folder)
    return figures


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        figures = {f"{cases:,} cases": many_cases(folder, cases) for cases in (100, 100_000)}
        for workflow, method in (
            (name, method) for name, each in DECLARATIONS.items() for method in each.methods
        ):
            with trained_station(folder / f"{workflow} {method}", workflow, method) as station:
                figures[f"{workflow}, {method}"] = large_fields(station, folder, workflow)
        return figures
