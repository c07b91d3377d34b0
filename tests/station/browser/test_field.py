"""One field on the page: what is shown of it, and what the pointer does."""

import pytest
from playwright.sync_api import expect

from station import NOTICE
from tests.browsing import largest, on_screen, wait_until_drawn
from tests.running import draw_field, until

OUTLINES = "() => document.querySelector('#stage .outlines').toDataURL()"


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def scale_of(page, stage):
    """µm to a pixel of the window, by the scale bar."""
    bar = page.locator(f"{stage} .scale-bar")
    return float(bar.inner_text().removesuffix(" µm")) / bar.locator("i").bounding_box()["width"]


def test_the_panel_says_what_the_record_says(bench, page):
    record = bench.record()
    expect(page.locator(".verdict")).to_have_text(record.suggestion.headline)
    expect(page.locator(".bars b")).to_have_text([each.text for each in record.suggestion.scores])
    expect(page.locator("#quantities .value")).to_contain_text([each.text for each in record.quantities])
    expect(page.locator("#neighbours b")).to_have_text([each.label for each in record.similar.neighbours])
    first = record.evidence[0]
    for text in (first.text, f"Favours {first.favours}", *first.range_texts.values()):
        expect(page.locator(".weighed").first).to_contain_text(text)
    expect(page.locator("#notice")).to_have_text(NOTICE)
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    before = page.evaluate(OUTLINES)
    page.get_by_role("button", name="Grounds").click()
    until(lambda: page.evaluate(OUTLINES) != before)


def test_x_excludes_the_clicked_nucleus_and_never_the_field(bench, field, page):
    number, centre, area = largest(bench, field)
    page.mouse.move(*on_screen(page, field, *centre))
    expect(page.locator("#tooltip")).to_contain_text(f"Nucleus {number}counted")
    expect(page.locator("#tooltip dd").first).to_have_text(f"{area:.3g} µm²")
    page.keyboard.press("x")
    expect(page.locator("#message")).to_have_text("Choose a nucleus first")
    page.mouse.click(*on_screen(page, field, *centre))
    page.keyboard.press("x")
    expect(page.locator("#chosen-caption")).to_contain_text(f"excluded · nucleus {number}")
    after = bench.record().fields[0]
    assert after.tally.excluded == [number] and not after.left_out
    page.locator("#classes").get_by_role("button", name="stromal").click()
    assert until(lambda: bench.record().fields[0].tally.decisions)[number].label == "stromal"


def test_zoom_holds_the_point_under_the_pointer_and_the_scale_bar_is_true(bench, field, page):
    number, centre, _ = largest(bench, field)
    x, y = on_screen(page, field, *centre)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -600)
    drag(page, (x, y), (x + 60, y + 5))
    page.mouse.move(x + 61, y + 5)
    expect(page.locator("#tooltip")).to_contain_text(f"Nucleus {number}")
    assert bench.store.cases.current().query.object is None  # a drag is no click
    page.click("#stage .actual")
    until(lambda: scale_of(page, "#stage") == pytest.approx(field.mpp, rel=0.01))


def test_a_rectangle_by_mouse_or_keys_confines_the_field_and_a_slip_does_not(bench, field, page):
    page.get_by_role("button", name="Rectangle").click()
    drag(page, on_screen(page, field, 100, 100), on_screen(page, field, 180, 104))
    expect(page.locator("#message")).to_contain_text("too small")
    drag(page, on_screen(page, field, 400, 300), on_screen(page, field, -30, 50))
    region = until(lambda: bench.store.fields.get(field.id).region)
    assert (region.x, region.y, region.width, region.height) == pytest.approx((0, 50, 400, 250), abs=1)
    page.get_by_role("button", name="Whole field").click()
    until(lambda: bench.store.fields.get(field.id).region is None)
    page.keyboard.press("r")
    expect(page.locator("#trouble")).to_contain_text("press Enter")
    page.keyboard.press("Enter")
    assert until(lambda: bench.store.fields.get(field.id).region).height == pytest.approx(192, abs=1)


def test_a_reference_stands_beside_the_query_at_one_scale(bench, open_page, tmp_path):
    bench.send("new_case", "finer than the library")
    path, mpp = draw_field(tmp_path / "field.png")
    bench.capture(path, 0.95 * mpp)
    neighbours, page = bench.record().similar.neighbours, open_page()
    page.locator("#neighbours button").first.click()
    wait_until_drawn(page, "#reference")
    expect(page.locator("#differences tbody tr").last).to_contain_text("µm²")
    before = scale_of(page, "#stage")
    assert scale_of(page, "#reference") == pytest.approx(before, rel=0.01)
    page.hover("#reference")
    page.mouse.wheel(0, -400)
    until(lambda: scale_of(page, "#stage") < 0.6 * before)
    assert scale_of(page, "#reference") == pytest.approx(scale_of(page, "#stage"), rel=0.01)
    page.get_by_role("button", name="Previous").click()
    last = f"{neighbours[-1].label} · reference {len(neighbours)} of"
    expect(page.locator("#reference .caption")).to_contain_text(last)


def test_a_click_on_the_map_chooses_that_field(bench, field, page, tmp_path):
    bench.capture(*draw_field(tmp_path / "next.png", x_um=150))
    assert len(bench.record().maps[0].fields) == 2
    page.keyboard.press("/")
    expect(page.locator("#map .caption").first).to_contain_text(bench.record().maps[0].summary)
    wait_until_drawn(page, "#map", ["picture"])
    room = page.locator("#map").bounding_box()
    page.mouse.click(room["x"] + 0.1 * room["width"], room["y"] + room["height"] / 2)
    until(lambda: bench.record().chosen == field.id)


def test_on_a_small_dense_touch_screen_nothing_overlaps_and_a_pinch_zooms(field, open_page):
    page = open_page(viewport={"width": 768, "height": 1024}, device_scale_factor=2, has_touch=True)
    wait_until_drawn(page)
    before, fingers = scale_of(page, "#stage"), page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 50), ("touchMove", 100), ("touchEnd", None)):
        points = [{"x": 384 + side * apart, "y": 400} for side in (-1, 1)] if apart else []
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    until(lambda: scale_of(page, "#stage") == pytest.approx(before / 2, rel=0.03))
    for view in ("Field", "Gallery", "Map"):
        page.locator("#views").get_by_text(view).tap()
        parts = page.locator("body > header :is(button, h1), .toolbar button, #classes button, .stage, aside")
        boxes = parts.evaluate_all("(all) => all.map((each) => each.getBoundingClientRect().toJSON())")
        boxes = [box for box in boxes if box["width"]]
        for at, one in enumerate(boxes):
            assert one["left"] >= 0 and one["right"] <= 768
            for other in boxes[:at]:
                across = min(one["right"], other["right"]) - max(one["left"], other["left"])
                assert across < 1 or min(one["bottom"], other["bottom"]) - max(one["top"], other["top"]) < 1


def test_a_picture_that_failed_is_asked_for_again(field, open_page):
    page = open_page()
    page.route("**/tile?*", lambda route: route.fulfill(status=503, body="busy"), times=1)
    page.reload()
    expect(page.locator("#trouble")).to_contain_text("busy")
    wait_until_drawn(page)
    expect(page.locator("#trouble")).to_be_hidden()
