"""The browser view: zooming a 20-megapixel field, and what the viewer process costs."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from station.browser.address import read_address
from station.imaging.encode import encode_lossless
from station.workflows.registry import build_slide
from tests.browsing import chromium
from tests.running import Station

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


def capture_large_field(station):
    slide, path = build_slide("tissue", "high grade"), station.home.data / "large.tif"
    path.write_bytes(encode_lossless(np.tile(slide.view(0, 0, 1368, 912, slide.mpp), (4, 4, 1))))
    station.capture(path, slide.mpp)


def browser_cpu_s(browser):
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def time_zooming(station, browser):
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    page.goto(read_address(station.home).url)
    page.wait_for_timeout(2000)
    before_s = browser_cpu_s(browser)
    gaps = page.evaluate(ZOOMING)
    used_s = browser_cpu_s(browser) - before_s
    return {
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


def run():
    with (
        tempfile.TemporaryDirectory() as folder,
        Station(Path(folder)) as station,
        chromium(shutil.which("chromium")) as browser,
    ):
        viewer = psutil.Process(station.train_on_drawings().start().pid("viewer"))
        figures = cost(viewer, "unopened")
        station.send("new_case", "large")
        capture_large_field(station)
        figures["nuclei"] = station.settled().assessment.count
        return figures | time_zooming(station, browser) | cost(viewer, "large_field_open")
