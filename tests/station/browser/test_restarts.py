"""An open page outlasts the station, and tells nothing to whoever has its port meanwhile."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from station.browser.address import HOST, read_address
from tests.browsing import wait_until_drawn
from tests.running import until


def test_the_page_ignores_a_stranger_on_its_port_and_carries_on_with_a_new_token(bench, page):
    before, heard = read_address(bench.home), []

    class Stranger(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.requestline} {self.headers}")
            self.send_response(403)
            self.send_header("station-run", before.run)
            self.send_header("station-proof", before.proof("an earlier challenge"))
            self.end_headers()

        do_POST = do_GET

    bench.stop()
    try:
        expect(page.locator("#empty")).to_contain_text("not answering")
        expect(page.locator(".verdict")).to_be_hidden()
        with ThreadingHTTPServer((HOST, before.port), Stranger) as stranger:
            threading.Thread(target=stranger.serve_forever, daemon=True).start()
            expect(page.locator("#empty")).to_contain_text("no longer the station’s")
            page.keyboard.press("T")
            expect(page.locator("#message")).to_contain_text("no longer the station’s")
            stranger.shutdown()
    finally:
        bench.run_on("sim")
    assert heard and all(each.startswith("GET / ") for each in heard)
    assert not any(secret in each for each in heard for secret in (before.token, before.key))
    wait_until_drawn(page)
    assert page.url == read_address(bench.home).url != before.url


def test_a_capture_shows_its_result_and_the_live_lease_then_lapses(bench, open_page):
    bench.run_on("sim").send("new_case", "live")
    page = open_page()
    expect(page.locator("#caption")).to_contain_text("in view")
    expect(page.locator("#simulated")).to_be_visible()
    page.keyboard.press("Space")
    expect(page.locator("#message")).to_contain_text("Field 1 captured")
    expect(page.locator("#caption")).to_contain_text("Field 1")
    until(lambda: bench.client.status().live_fps == 0)
