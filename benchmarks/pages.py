"""Exports and the browser view, on an ordinary case, a case of 200 fields and a 20-megapixel field."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from station.browser.address import read_address
from station.imaging.writing import encode_lossless
from station.reports.export import export_case
from station.workflows import build_slide
from tests.browsing import chromium, wait_until_drawn
from tests.running import Station, draw_field

IDLE_S = 5
# Zooms in and out once a frame, and gives the time between frames.
ZOOMING = """async () => {
    const [stage, gaps] = [document.getElementById("stage"), []];
    let before = await new Promise(requestAnimationFrame);
    for (let step = 0; step < 120; step++) {
        const deltaY = step < 60 ? -18 : 18;
        stage.dispatchEvent(new WheelEvent("wheel", {deltaY, clientX: 500, clientY: 400}));
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - before);
        before = now;
    }
    return gaps;
}"""


def capture_fields(station, count):
    for index in range(count):
        station.capture(*draw_field(station.home.data / "field.png", x_um=300 * index))


def capture_large_field(station):
    slide, path = build_slide("tissue", "high grade"), station.home.data / "large.tif"
    path.write_bytes(encode_lossless(np.tile(slide.view(0, 0, 1368, 912, slide.mpp), (4, 4, 1))))
    station.capture(path, slide.mpp)


def time_exports(station, view):
    figures = {"nuclei": view.assessment.count}
    for form in ("html", "csv", "geojson", "json"):
        out, start = station.home.data / f"export.{form}", time.process_time()
        export_case(station.store, view, form, out, False, None)
        figures[f"{form}_cpu_s"] = round(time.process_time() - start, 2)
        figures[f"{form}_mb"] = round(out.stat().st_size / 1e6, 1)
    return figures


def browser_cpu_s(browser):
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def time_page(station, browser):
    page, start = browser.new_page(viewport={"width": 1600, "height": 1000}), time.perf_counter()
    page.goto(read_address(station.home).url)
    wait_until_drawn(page)
    drawn_s = time.perf_counter() - start
    page.reload()  # reading a canvas back may have changed how it is drawn
    page.wait_for_timeout(2000)
    before_s = browser_cpu_s(browser)
    gaps = page.evaluate(ZOOMING)
    used_s = browser_cpu_s(browser) - before_s
    page.close()
    return {
        "page_drawn_s": round(drawn_s, 2),
        "zoom_frame_cpu_ms": round(1000 * used_s / len(gaps), 1),
        "zoom_frame_median_ms": round(statistics.median(gaps), 1),
        "zoom_frame_p95_ms": round(statistics.quantiles(gaps, n=20)[-1], 1),
    }


def cost(viewer, when):
    before = sum(viewer.cpu_times()[:2])
    time.sleep(IDLE_S)
    return {
        f"viewer_{when}_cpu_percent": round(100 * (sum(viewer.cpu_times()[:2]) - before) / IDLE_S, 1),
        f"viewer_{when}_mb": viewer.memory_info().rss >> 20,
    }


def run() -> dict:
    cases = {
        "small": lambda station: capture_fields(station, 4),
        "200_fields": lambda station: capture_fields(station, 200),
        "20_megapixels": capture_large_field,
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        Station(Path(folder)) as station,
        chromium(shutil.which("chromium")) as browser,
    ):
        viewer = psutil.Process(station.train_on_drawings().start().pid("viewer"))
        figures = {"viewer_start_cpu_s": round(sum(viewer.cpu_times()[:2]), 2)} | cost(viewer, "unopened")
        for name, capture in cases.items():
            station.send("new_case", name)
            capture(station)
            found = time_exports(station, station.settled()) | time_page(station, browser)
            figures |= {f"{name}_{key}": value for key, value in found.items()}
        browser.new_page().goto(read_address(station.home).url)
        time.sleep(2)
        return figures | cost(viewer, "large_field_open")
