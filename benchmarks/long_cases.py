"""A swept case of 30 fields and one of 300, in both workflows, through every interface."""

import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.breadth import capture_s
from benchmarks.common import seconds
from benchmarks.processes import cost
from station.browser.address import read_address
from station.imaging.encode import encode_jpeg
from station.workflows.registry import build_slide
from tests.browsing import WINDOW, chromium
from tests.running import Station
from tests.tui.dashboard.terminal import Terminal

WIDTH, HEIGHT, STEP, FIELDS_A_ROW = 768, 576, 0.75, 15
FORMATS = ("html", "pdf", "csv", "case-csv", "json", "geojson", "hl7", "fhir", "dicom", "map")
LABELS = {"tissue": ("high grade", "low grade"), "smear": ("normal", "CLL")}
TYPES = {"tissue": "stromal", "smear": "basophil"}


def sweep(station, folder, workflow, fields):
    """Captures overlapping fields, row by row. Gives the time from the last one to its assessment."""
    slide, path = build_slide(workflow, LABELS[workflow][0], 100), folder / "field.jpg"
    for number in range(fields):
        row, step = divmod(number, FIELDS_A_ROW)
        column = FIELDS_A_ROW - 1 - step if row % 2 else step
        corner = (STEP * slide.mpp * each for each in (column * WIDTH, row * HEIGHT))
        path.write_bytes(encode_jpeg(slide.view(*corner, WIDTH, HEIGHT, slide.mpp), 92))
        if number < fields - 1:
            station.capture(path, slide.mpp)
        if number % 10 == 8:
            station.settled()
    return capture_s(station, path, slide.mpp)


def answered_s(station, name, value=None, **arguments):
    """Until the case is assessed again, where the command changes it."""
    return seconds(lambda: (station.send(name, value, **arguments), station.settled()))


def daemon_s(station, workflow):
    fields = station.store.fields
    field = max(
        fields.of(station.store.cases.current())[:20], key=lambda each: len(fields.measurements(each.id).ids)
    )
    station.send("field", str(field.number))
    number = int(fields.measurements(field.id).ids[-1])
    commands = [("cell", str(number)), ("reclassify", TYPES[workflow]), ("undo",), ("redo",)]
    commands += [("worst_area",)] * (workflow == "tissue")  # a normal smear has none
    return {command[0]: answered_s(station, *command) for command in commands}


def voice_s(station):
    """Until the reply's words are ready. Hearing and speaking do not grow with the case."""
    return {name: seconds(station.send, name) for name in ("grade", "measurements", "how_many")}


def dashboard_s(station, record):
    with Terminal(station) as terminal:
        figures = {"start": seconds(terminal.read, 60, "Count")}
        terminal.read(1)
        terminal.type("2")
        figures["Case page"] = seconds(terminal.read, 60, "row 1 of" if record.groups else "This c")
    return figures


def browser_s(station, browser):
    page = browser.new_page(viewport=WINDOW)
    page.goto(read_address(station.home).url)
    figures = {"open": seconds(page.wait_for_selector, ".verdict")}
    page.wait_for_timeout(1000)
    asked, answered, started = [], [], time.perf_counter()
    page.on("request", lambda request: "map-tile" in request.url and asked.append(request))
    page.on("response", lambda reply: "map-tile" in reply.url and answered.append(time.perf_counter()))
    page.locator("#views").get_by_text("Map").click()
    while not answered or len(answered) < len(asked) or time.perf_counter() < answered[-1] + 0.5:
        page.wait_for_timeout(20)
    figures["every tile of the map"] = round(answered[-1] - started, 2)
    page.close()
    return figures


def command_line_s(station, folder, name):
    """Seconds and peak megabytes."""
    figures = {each: cost(station, "case", each, name) for each in ("show", "history")}
    for form in FORMATS:
        figures[form] = cost(station, "case", "export", name, "--format", form, "--out", folder / name / form)
    return figures


def figures_of(station, browser, folder, workflow, fields):
    station.send("new_case", name := f"{workflow}-{fields}", patient=name)
    (folder / name).mkdir()
    daemon = {"capture": sweep(station, folder, workflow, fields)} | daemon_s(station, workflow)
    record, (label, other) = station.record(), LABELS[workflow]
    figures = {
        "objects; maps": (record.assessment.count, len(record.maps)),
        "daemon": daemon,
        "voice": voice_s(station),
        "dashboard": dashboard_s(station, record),
        "browser": browser_s(station, browser),
    }
    daemon["sign"] = answered_s(station, "sign", label, override=True)
    daemon["amend"] = answered_s(station, "amend", other, reason="a benchmark")
    figures["command line"] = command_line_s(station, folder, name)
    daemon["promote"] = seconds(station.send, "promote")
    daemon["delete"] = seconds(lambda: station.send("delete", reason="a benchmark"))
    return figures


def run(sizes=(30, 300)):
    figures = {}
    with tempfile.TemporaryDirectory() as name, chromium(shutil.which("chromium")) as browser:
        for workflow in LABELS:
            with Station(
                Path(name, workflow), f"workflow: {workflow}\nsmear: {{library: patients}}"
            ) as station:
                station.train_on_drawings(workflow).start()
                for fields in sizes:
                    figures[f"{workflow}, {fields} fields"] = figures_of(
                        station, browser, Path(name), workflow, fields
                    )
    return figures
