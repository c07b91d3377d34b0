"""Reviewing a smear by class, and a tissue's candidates."""

import numpy as np
import pytest
from playwright.sync_api import expect

from station.browser.address import read_address
from station.imaging.decode import read_picture
from station.imaging.encode import encode_png
from tests.browsing import on_screen, wait_until_drawn
from tests.running import until
from tests.station.browser.firefox import firefox

ALL_LOADED = "[...document.querySelectorAll('.tile img')].every((image) => image.src)"


def cells_of(record):
    return {each.id: each for group in record.groups for each in group.objects}


def tile(page, number):
    return page.locator(f".tile[title*=' {number} ·']")


def of_class(page, label):
    return page.locator(f"#gallery section[data-type='{label}'] .tile")


def test_a_key_or_a_drag_moves_cells_at_once_and_a_class_is_accepted_whole(bench, smear, open_page):
    page, (first, second, third, *_) = open_page(), cells_of(smear)
    expect(page.locator(".tile")).to_have_count(len(cells_of(smear)))
    page.wait_for_function(f"() => {ALL_LOADED}")
    assert tile(page, first).locator("img").bounding_box()["width"] >= 140
    with bench.paused("grading"):
        tile(page, first).click()
        tile(page, second).click(modifiers=["Control"])
        page.keyboard.press(smear.class_keys["basophil"])
        expect(of_class(page, "basophil")).to_have_count(2)
        expect(page.locator("#undo")).to_contain_text("calling 2")
    tile(page, third).drag_to(page.locator("#class-buttons").get_by_text("eosinophil"))
    until(lambda: cells_of(bench.record())[third].type == "eosinophil")
    expect(tile(page, first)).to_contain_text(f"was {cells_of(smear)[first].type}")
    expect(page.locator("#undo")).to_contain_text("eosinophil")
    page.keyboard.press("Control+z")
    expect(of_class(page, "eosinophil")).to_have_count(0)
    while (accept := page.get_by_role("button", name="Accept all as")).count():
        accept.first.click()
    until(lambda: all(each.decided_by == "person" for each in cells_of(bench.record()).values()))
    expected = {number: each.type for number, each in cells_of(smear).items()}
    assert {number: each.type for number, each in cells_of(bench.record()).items()} == expected | {
        first: "basophil",
        second: "basophil",
    }


def test_keys_alone_review_and_a_scan_over_a_selection_moves_nothing(bench, smear, open_page):
    page = open_page()
    page.locator(".tile").first.wait_for()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator("#aim")).to_contain_text("2 selected")
    page.keyboard.type("b-404\n")
    expect(page.locator("#message")).to_have_text("There is no case b-404")
    expect(of_class(page, "basophil")).to_have_count(0)
    assert bench.record().case.revision == smear.case.revision
    page.keyboard.press("ArrowRight")
    page.keyboard.press("k")
    page.get_by_label("Start a new class").check()
    page.get_by_label("Name of the new class").type("hairy cell\n")
    until(lambda: "hairy cell" in [group.label for group in bench.record().groups])


def test_the_strip_belongs_to_the_chosen_cell_and_shape_means_shape_alone(bench, smear, open_page):
    page, number = open_page(), list(cells_of(smear))[-1]
    tile(page, number).click()
    expect(page.locator("#similar-title")).to_contain_text(f" {number} of field 1")
    page.get_by_role("button", name="shape", exact=True).click()
    until(lambda: bench.record().similar.queried.attributes == ("shape",))
    page.locator("#neighbours button").first.click()
    wait_until_drawn(page, "#reference")
    expect(page.locator("#differences tbody tr")).to_contain_text(["µm²", "µm²"])
    page.keyboard.press("x")
    expect(page.locator("#chosen-caption")).to_contain_text("excluded")
    expect(page.locator("#neighbours figure")).to_have_count(0)


def test_a_typed_wbc_an_added_cell_and_signing_with_an_override(bench, smear, open_page):
    page, field = open_page(), smear.fields[0]
    page.get_by_role("button", name="Type in the WBC…").click()
    page.get_by_label("WBC").type("7,2\n")
    assert until(lambda: bench.record().case.inputs) == {"wbc": pytest.approx(7.2)}
    page.locator("#views").get_by_text("Field").click()
    page.get_by_role("button", name="Add a cell").click()
    page.mouse.move(*on_screen(page, field, 300, 300))
    page.mouse.down()
    page.mouse.move(*on_screen(page, field, 360, 360), steps=3)
    page.mouse.up()
    until(lambda: bench.record().fields[0].added)
    record = bench.record()
    assert record.assessment.count >= smear.assessment.count
    expect(page.locator("#flags .flag")).to_contain_text(
        [each.text for each in record.flags], ignore_case=True
    )
    page.get_by_role("button", name="Sign…").click()
    assert "platelet" not in page.locator("dialog nav button").all_inner_texts()
    page.get_by_label("Diagnosis").fill("lymphocytosis")
    page.get_by_label(record.before_signing.override).check()
    page.get_by_role("button", name="Sign the case").click()
    expect(page.locator("#diagnosis")).to_contain_text(record.before_signing.override)


def test_candidates_are_answered_by_button_or_key(bench, open_page, data, tmp_path):
    crops = [read_picture(path).rgb[:128, :128] for path in sorted(data.glob("mitoses/midog/images/*"))[:36]]
    mosaic = np.vstack([np.hstack(crops[row : row + 6]) for row in range(0, 36, 6)])
    (tmp_path / "mitoses.png").write_bytes(encode_png(mosaic))
    bench.send("new_case", "dividing")
    bench.capture(tmp_path / "mitoses.png", 0.25)
    candidate = next(each for each in bench.record().galleries if each.mark).exhibits[0]
    page = open_page()
    page.locator("#views").get_by_text("Gallery").click()
    own = tile(page.locator("#gallery section:has(nav)"), candidate.id)
    own.get_by_role("button", name="Yes").click()
    assert until(lambda: bench.record().fields[0].tally.marks) == {"mitosis": {candidate.id: True}}
    own.click()
    page.keyboard.press(",")
    expect(own.get_by_role("button", name="No")).to_have_attribute("aria-pressed", "true")
    assert bench.record().fields[0].tally.marks == {"mitosis": {candidate.id: False}}


def test_firefox_draws_the_page_and_corrects_a_cell(bench, smear, program, tmp_path):
    with firefox(program("firefox-esr"), tmp_path) as page:
        page.call("browsingContext.navigate", url=read_address(bench.home).url, wait="complete")
        page.click(".tile")
        page.wait_for(ALL_LOADED)
        page.press(smear.class_keys["basophil"])
        until(lambda: "basophil" in [group.label for group in bench.record().groups])
        page.press("=")
        page.wait_for("/\\d/.test(document.querySelector('#differences tbody tr + tr')?.innerText)")
        assert not page.faults
