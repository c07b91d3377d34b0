"""The spores workflow through each client. `test_third_workflow.py` runs this with it in place."""

import asyncio
import json

import pytest
from playwright.sync_api import expect

from station.reports.export import FORMATS
from station.speech.grammar import Grammar, Intent
from station.speech.phrases import load_phrases
from station.speech.terms import terms_of
from tests.browsing import chromium, wait_until_drawn
from tests.running import Station, draw_field
from tests.station.speech.test_conversation import SpokenDesk
from tests.tui.dashboard.driving import dashboard

CONFIG = "workflow: spores\nspores: {darker_than: 120}\nvoice: {enabled: false}\n"


@pytest.fixture(scope="module")
def spores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spores")
    with Station(folder / "home", CONFIG) as station:
        station.train_on_drawings("spores").start().run("case", "new", "S-1", "--patient", "P-1")
        station.run(
            "capture", draw_field(folder / "field.png", "stale", workflow="spores")[0], "--mpp", "0.5"
        )
        station.record()
        for name, value in ("cell", "1"), ("mark", None), ("reclassify", "giant"), ("enter", "volume=2,5"):
            station.send(name, value)
        station.record()
        yield station


def test_the_command_line(spores):
    shown = spores.json("case", "show", "S-1")
    assert (shown["suggestion"]["label"], shown["inputs"]) == ("stale", {"volume": 2.5})
    assert shown["quantities"]["giants"]["value"] > 50
    text = spores.run("case", "show", "S-1").stdout
    assert "the spores are budding" in text and "48 spores in 1 field" in text
    listed = spores.json("analyze", spores.home.data.parent / "field.png", "--mpp", "0.5", "--objects")[
        "objects"
    ]
    assert {each["type"] for each in listed} == {"dwarf", "giant"} and all(each["bud"] for each in listed)


def test_the_dashboard(spores):
    async def look():
        async with dashboard(spores) as screen:
            await screen.press("2")
            await screen.sees("spores are budding", "stale", "iant spores")

    asyncio.run(look())


def test_the_browser(spores, program):
    with chromium(program("chromium")) as browser:
        (page := browser.new_page()).goto(spores.json("view")["url"])
        for words in ("spores are budding", "Suggests stale", "giant spores"):
            expect(page.locator("body")).to_contain_text(words, ignore_case=True, timeout=60_000)
        wait_until_drawn(page)


def test_voice(spores):
    grammar = Grammar(load_phrases("en"), terms_of(spores.store.settings, spores.store, ["spores"]))
    assert grammar.parse(("station", "next", "bud"), "command") == Intent("next_marked", "bud")
    said = SpokenDesk(spores.store).say("grade")[-1]
    assert "budding" in said and "stale" in said


def test_every_export(spores, tmp_path):
    spores.record()
    spores.send("sign", "stale")
    for form in FORMATS:
        spores.run("case", "export", "S-1", "--format", form, "--out", tmp_path / form)
    assert "girth_um" in (tmp_path / "csv").read_text() and "giants" in (tmp_path / "case-csv").read_text()
    assert "iant spores" in (tmp_path / "html").read_text() and "stale" in (tmp_path / "hl7").read_text()
    assert len(json.loads((tmp_path / "geojson").read_text())["features"]) == 48
    assert (tmp_path / "pdf").read_bytes().startswith(b"%PDF") and list((tmp_path / "dicom").glob("*.dcm"))
