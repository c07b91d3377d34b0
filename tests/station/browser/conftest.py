from itertools import count

import pytest
from playwright.sync_api import expect

from station.browser.address import read_address
from tests.browsing import WINDOW, chromium, wait_until_drawn
from tests.running import Station, draw_field

NUMBERS = count(1)
expect.set_options(timeout=60_000)


class Bench(Station):
    source = None

    def run_on(self, source):
        """Restarts only if it must."""
        if source != self.source or self.process.poll() is not None:
            self.stop()
            self.start(source).source = source
        return self


@pytest.fixture(scope="package")
def bench(tmp_path_factory):
    """A daemon with both libraries. At first it watches `folder`."""
    with Bench(tmp_path_factory.mktemp("home")) as station:
        station.folder = tmp_path_factory.mktemp("watched")
        yield station.train_on_drawings("tissue").train_on_drawings("smear").run_on(station.folder)


@pytest.fixture(scope="package")
def browser(program):
    with chromium(program("chromium")) as launched:
        yield launched


@pytest.fixture
def open_page(bench, browser):
    """No page may raise, break its content security policy or ask anything of another address."""
    pages, faults, asked, root = [], [], [], read_address(bench.home).url.partition("?")[0]

    def opened(**options):
        pages.append(page := browser.new_page(**{"viewport": WINDOW} | options))
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: asked.append((request.url, request.headers.get("referer"))))
        page.goto(read_address(bench.home).url)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not faults
    assert all(url.startswith(root) and not referer for url, referer in asked)


@pytest.fixture
def field(bench, tmp_path):
    """The one field of a new tissue case."""
    bench.send("new_case", f"case {next(NUMBERS)}")
    bench.capture(*draw_field(tmp_path / "field.png"))
    return bench.record().fields[0]


@pytest.fixture
def page(field, open_page):
    wait_until_drawn(opened := open_page())
    return opened


@pytest.fixture
def smear(bench, tmp_path):
    """The record of a new smear."""
    bench.send("new_case", f"smear {next(NUMBERS)}", workflow="smear")
    bench.capture(*draw_field(tmp_path / "cells.png", "MCL", workflow="smear", size=(900, 600)))
    return bench.record()
