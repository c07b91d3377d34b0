import json
import os
import re
import signal
from itertools import count

import numpy as np
import pytest
from playwright.sync_api import expect

from station import NOTICE
from station.browser.address import read_address
from station.bus.commands import COMMANDS
from station.reports.export import export_case
from tests.browsing import chromium, on_screen, wait_until_drawn
from tests.running import Station, draw_field, until

NUMBERS = count(1)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as launched:
        yield launched


@pytest.fixture
def open_page(browser):
    """No page may raise, break its content security policy or ask anything of another address."""
    page, faults, asked = browser.new_page(viewport={"width": 1280, "height": 800}), [], []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on("request", lambda request: asked.append((request.url, request.headers.get("referer"))))
    roots = []

    def open_on(station):
        url = read_address(station.home).url
        roots.append(url.partition("?")[0])
        page.goto(url)
        return page

    yield open_on
    page.close()
    assert not faults
    assert all(url.startswith(roots[0]) and not referer for url, referer in asked)


@pytest.fixture
def field(daemon, tmp_path):
    daemon.send("new_case", f"case {next(NUMBERS)}")
    daemon.capture(*draw_field(tmp_path / "field.png"))
    return daemon.settled().fields[0]


@pytest.fixture
def page(daemon, field, open_page):
    opened = open_page(daemon)
    wait_until_drawn(opened)
    return opened


def largest(station, field):
    """The number, centre and first measurement of the largest object."""
    found = station.store.fields.measurements(field.id)
    row = found.values[:, 0].argmax()
    return int(found.ids[row]), found.centres[row].tolist(), float(found.values[row, 0])


def query_of(station):
    return station.store.cases.current().query


def test_the_suggestion_and_its_evidence_are_shown(daemon, page):
    assessment = daemon.settled().assessment
    expect(page.locator(".verdict")).to_have_text(assessment.label)
    expect(page.locator("#suggestion")).to_contain_text("Each score is a probability")
    expect(page.locator("#notice")).to_have_text(NOTICE)
    expect(page.locator("#neighbours b")).to_have_text([each.label for each in assessment.neighbours])
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    for absent in ("#simulated", "#query", "#attributes button"):
        expect(page.locator(absent)).to_be_hidden()


def test_hover_measures_click_chooses_and_a_key_excludes(daemon, field, page):
    number, centre, area = largest(daemon, field)
    page.mouse.move(*on_screen(page, field, *centre))
    expect(page.locator("#tooltip")).to_contain_text(f"Nucleus {number}counted")
    expect(page.locator("#tooltip dd").first).to_have_text(f"{area:.3g} µm²")
    drawing = "() => document.getElementById('outlines').toDataURL()"
    before = page.evaluate(drawing)
    page.mouse.click(*on_screen(page, field, *centre))
    page.keyboard.press("x")
    expect(page.locator("#chosen")).to_contain_text(f"Nucleus {number}excluded")
    assert daemon.settled().tally(field).excluded == [number]
    until(lambda: page.evaluate(drawing) != before)


def test_zoom_holds_the_point_under_the_pointer_and_the_scale_bar_is_true(daemon, field, page):
    number, centre, _ = largest(daemon, field)
    x, y = on_screen(page, field, *centre)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -600)
    page.mouse.down()
    page.mouse.move(x + 60, y + 5, steps=3)
    page.mouse.up()
    page.mouse.move(x + 61, y + 5)
    expect(page.locator("#tooltip")).to_contain_text(f"Nucleus {number}")
    assert query_of(daemon).object is None  # a drag is no click
    page.click("#actual")
    expect(page.locator("#scale-bar")).to_have_text("50 µm")
    expect(page.locator("#scale-bar i")).to_have_css("width", f"{50 / field.mpp:.0f}px")


def test_a_rectangle_confines_the_field(daemon, field, page):
    page.get_by_role("button", name="Rectangle").click()
    page.mouse.move(*on_screen(page, field, 400, 300))
    page.mouse.down()
    page.mouse.move(*on_screen(page, field, -30, 50), steps=3)
    page.mouse.up()
    region = until(lambda: daemon.store.fields.get(field.id).region)
    assert (region.x, region.y, region.width, region.height) == pytest.approx((0, 50, 400, 250), abs=1)
    page.get_by_role("button", name="Whole field").click()
    until(lambda: daemon.store.fields.get(field.id).region is None)


def test_an_outdated_suggestion_cannot_be_read_as_current_or_signed(daemon, field, page):
    grading = daemon.pid("grading")
    os.kill(grading, signal.SIGSTOP)
    try:
        daemon.send("exclude", field=field.id, object=largest(daemon, field)[0])
        expect(page.locator(".verdict")).to_have_text("Updating…")
        expect(page.get_by_role("button", name="Sign…")).to_be_disabled()
    finally:
        os.kill(grading, signal.SIGCONT)
    expect(page.locator(".verdict")).to_have_text(daemon.settled().assessment.label)


def test_a_signature_is_for_the_revision_that_was_on_screen(daemon, field, page):
    def sign():
        page.locator("dialog").get_by_role("button", name="low grade").click()
        page.get_by_role("button", name="Sign the case").click()

    page.get_by_role("button", name="Sign…").click()
    daemon.send("exclude", field=field.id, object=largest(daemon, field)[0])
    expect(page.locator("#suggestion")).to_contain_text(f"{daemon.settled().assessment.count} nuclei")
    sign()
    expect(page.get_by_role("alert")).to_contain_text("changed since it was shown")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Sign…").click()
    page.get_by_label("Signer").fill("the signer")
    sign()
    expect(page.locator("#diagnosis")).to_contain_text("Signed as low grade by the signer")


def test_a_dialog_keeps_to_its_case_and_typed_markup_stays_text(daemon, page):
    name = "<img src=x> [red] ../=1+1"
    page.keyboard.press("N")
    page.get_by_label("Text").fill("meant for the first case")
    daemon.send("new_case", name, patient="<b>patient")
    expect(page.locator("#case")).to_contain_text(f"{name}patient <b>patient")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("no longer the current case")
    assert daemon.store.cases.current().note is None


def test_the_palette_has_every_command_and_a_scanned_id_runs_none(daemon, field, page):
    own = daemon.store.cases.current()
    page.keyboard.press("?")
    expect(page.locator(".palette button")).to_have_text(
        [re.compile(re.escape(each.title)) for each in COMMANDS.values()]
    )
    page.keyboard.type("start a case\n")
    page.get_by_label("Case id").fill("ux-Dx")
    page.keyboard.press("Enter")
    expect(page.locator("#case")).to_contain_text("ux-Dx")
    daemon.send("open_case", own.name)
    expect(page.locator("#case")).to_contain_text(own.name)
    page.evaluate(
        """(keys) => keys.forEach(
            (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))""",
        [*"ux-Dx", "Enter"],
    )
    expect(page.locator("#case")).to_contain_text("ux-Dx")
    assert daemon.store.cases.by_id(own.id).revision == own.revision


def test_an_open_page_outlasts_the_viewer_process(daemon, page):
    os.kill(daemon.pid("viewer"), signal.SIGKILL)
    expect(page.locator("#empty")).to_contain_text("not answering")
    expect(page.locator(".verdict")).to_be_hidden()
    wait_until_drawn(page)
    expect(page.locator(".verdict")).to_be_visible()


@pytest.fixture(scope="module")
def smear(tmp_path_factory):
    with Station(tmp_path_factory.mktemp("smear"), "workflow: smear\nvoice: {enabled: false}\n") as station:
        station.train_on_drawings("smear").start("sim").send("new_case", "cells")
        station.capture(
            *draw_field(station.home.data / "field.png", "MCL", workflow="smear", size=(640, 480))
        )
        station.settled()
        yield station


def test_the_query_cell_stands_beside_its_neighbours(smear, open_page):
    page, field = open_page(smear), smear.settled().fields[0]
    found = smear.store.fields.measurements(field.id)
    row = np.hypot(*(found.centres - (320, 240)).T).argmin()
    expect(page.locator("#query figcaption")).to_have_text(["query", "outline", "rebuilt shape"])
    wait_until_drawn(page)
    page.mouse.click(*on_screen(page, field, *found.centres[row].tolist()))
    expect(page.locator("#chosen")).to_contain_text(f"Leukocyte {found.ids[row]}")
    expect(page.locator("#gallery-title")).to_contain_text(f"Leukocyte {found.ids[row]} of field 1")
    expect(page.locator("#gallery-title")).to_contain_text("votes:")
    page.wait_for_function(
        """() => [...document.querySelectorAll("#query canvas")].every(
            (canvas) => canvas.getContext("2d").getImageData(80, 80, 1, 1).data[3])"""
    )
    page.get_by_role("button", name="colour").click()
    until(lambda: "colour" in query_of(smear).attributes)
    expect(page.get_by_role("button", name="colour")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#suggestion")).to_contain_text(smear.settled().assessment.score_kind)


def test_cells_export_with_their_nuclei_and_free_classes_are_withheld(smear, tmp_path):
    field, out = smear.settled().fields[0], tmp_path / "out"
    smear.send("reclassify", "like Mr Oyelaran", field=field.id, object=largest(smear, field)[0])
    for form in ("html", "csv", "case-csv", "json", "geojson"):
        for anonymise in (False, True):
            export_case(smear.store, smear.settled(), form, out, anonymise, None)
            assert ("Oyelaran" in out.read_text()) != anonymise
    features = json.loads(out.read_text())["features"]
    assert {each["properties"]["objectType"] for each in features} == {"cell"}
    assert any("nucleusGeometry" in each for each in features)


def test_the_lease_is_held_only_while_the_live_view_is_shown(smear, open_page):
    smear.send("new_case", "live")
    page = open_page(smear)
    expect(page.locator("#caption")).to_contain_text("in view")
    expect(page.locator("#simulated")).to_be_visible()
    page.keyboard.press("Space")
    expect(page.locator("#message")).to_contain_text("Field 1 captured")
    page.click("#show-field")
    expect(page.locator("#caption")).to_contain_text("Field 1")
    until(lambda: smear.client.status().live_fps == 0)
