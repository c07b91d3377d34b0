"""An open page outlasts the station, and tells nothing to whoever has its port meanwhile."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from station.browser.address import HOST, read_address
from station.workflows.registry import build_slide
from tests.browsing import wait_until_drawn
from tests.running import until
from tests.stage_video import write_slide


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


def test_dragging_moves_a_slide_file_and_the_worst_area_says_the_way_back(bench, open_page, tmp_path):
    slide = write_slide(tmp_path / "slide.tif", build_slide("tissue").view(0, 0, 3072, 1024, 0.5), 0.5)
    bench.run_on(slide).send("new_case", "virtual")
    bench.send("move", "100,0")
    bench.send("move", "-1,0")
    page = open_page()
    expect(page.locator("#caption")).to_contain_text("in view")
    bench.send("capture")
    bench.record()
    page.locator("#views").get_by_text("Live").click()
    expect(page.locator("#caption")).to_contain_text("in view")
    room = page.locator("#stage").bounding_box()
    width, y = min(room["width"], room["height"] * 4 / 3), room["y"] + room["height"] / 2
    page.mouse.move(x := room["x"] + room["width"] / 2 - width / 4, y)
    page.mouse.down()
    page.mouse.move(x + width / 2, y, steps=3)
    page.mouse.up()
    until(lambda: "0.5 fields right" in bench.send("worst_area").text, every_s=0.3)
    page.locator("#views").get_by_text("Map").click()
    page.get_by_role("button", name="Worst area").click()
    expect(page.locator("#message")).to_contain_text("field 1: move the view 0.5 fields right")
