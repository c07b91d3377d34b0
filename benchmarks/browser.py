"""The browser view: zooming a 20-megapixel field, reviewing a smear, and what the viewer process costs."""

import random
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
from tests.browsing import WINDOW, chromium
from tests.running import Station, draw_field, until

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

# The page's clock, once the gallery's pictures are there.
GALLERY_DRAWN = """(onlyInSight) => {
    const isInSight = (tile) => tile.getBoundingClientRect().top < innerHeight;
    const all = [...document.querySelectorAll(".tile img")];
    const wanted = onlyInSight ? all.filter((each) => isInSight(each.parentNode)) : all;
    const isThere = (each) => (onlyInSight ? each.naturalWidth : each.src);
    return all.length && wanted.every(isThere) && performance.now();
}"""
# From a key to the frame that shows the cell moved, and to the frame with the new differential.
CORRECTING = """async (key) => {
    const frame = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    const text = () => document.querySelector("#quantities").textContent;
    const [before, start] = [text(), performance.now()];
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    await frame();
    const moved = performance.now() - start;
    while (text() === before) await frame();
    return [moved, performance.now() - start];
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


def capture_cells(station, name, cells):
    """Drawn fields of about ten cells each."""
    station.send("new_case", name, workflow="smear")
    for seed in range(cells):
        if sum(len(group.objects) for group in station.record().groups) >= cells:
            break
        path = station.home.data / "cells.png"
        station.capture(*draw_field(path, "normal", seed, "smear", size=(1040, 540)))
    return station.record()


def time_gallery(station, browser, cells=500):
    record, page = capture_cells(station, "many", cells), browser.new_page(viewport=WINDOW)
    station.send("new_case", "empty")
    page.goto(read_address(station.home).url)
    page.wait_for_selector(".verdict")
    page.wait_for_timeout(1000)
    start_ms = page.evaluate("performance.now()")
    station.send("open_case", "many")
    first_ms, all_ms = (
        page.wait_for_function(GALLERY_DRAWN, arg=only, polling=25).json_value() - start_ms
        for only in (True, False)
    )
    corrections = []
    for _ in range(9):
        page.locator("section:not([data-type='basophil']) .tile").first.click()
        page.wait_for_timeout(1000)
        corrections.append(page.evaluate(CORRECTING, record.class_keys["basophil"]))
    moved_ms, assessed_ms = np.median(corrections, axis=0)
    figures = {"gallery_cells": page.locator(".tile").count(), "gallery_fields": len(record.fields)}
    page.close()
    times = {"gallery_first_screen": first_ms, "gallery_every_picture": all_ms, "correction_shown": moved_ms}
    times["correction_in_differential"] = assessed_ms
    return figures | {f"{name}_ms": round(ms) for name, ms in times.items()}


def count_review_actions(station, browser):
    """Clicks and keys to correct ten cells of a hundred, each by itself, and to accept all the others."""
    record, page = capture_cells(station, "hundred", 100), browser.new_page(viewport=WINDOW)
    page.goto(read_address(station.home).url)
    cells, actions = [each for group in record.groups for each in group.objects], 0
    for cell in random.Random(1).sample(cells, 10):
        number = next(field.number for field in record.fields if field.id == cell.field)
        page.click(f".tile[title^='Field {number}, {record.noun[0]} {cell.id} ']")
        page.keyboard.press(record.class_keys["monocyte" if cell.type == "basophil" else "basophil"])
        actions += 2
    while (accept := page.get_by_role("button", name="Accept all as")).count():
        accept.first.click()
        actions += 1
    until(lambda: all(each.decided_by == "person" for g in station.record().groups for each in g.objects))
    page.close()
    return {"review_cells": len(cells), "review_actions": actions}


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
        figures["nuclei"] = station.record().assessment.count
        figures |= time_zooming(station, browser) | cost(viewer, "large_field_open")
        browser.contexts[0].close()
        return figures | time_gallery(station, browser) | count_review_actions(station, browser)
