"""The page obeys the command table, and no slip of a key or a scanner does harm."""

import re

from playwright.sync_api import expect

from station.browser.app import STATIC
from station.bus.commands import COMMANDS
from tests.browsing import largest
from tests.running import draw_field, until

# Keys at a steady pace by the page's own clock, which a busy machine cannot stretch.
SCAN = """async ([keys, gap]) => {
    for (const key of keys) {
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
        await new Promise((resume) => setTimeout(resume, gap));
    }
}"""


def button(page, name):
    return page.locator("dialog").get_by_role("button", name=name, exact=True)


def test_the_pages_own_keys_are_not_the_tables():
    own = re.findall(r'^  "?(.)"?: \[', (STATIC / "keys.js").read_text(), re.MULTILINE)
    assert len(own) > 10 and not set(own) & {each.key for each in COMMANDS.values()}


def test_undo_names_its_step_and_a_double_click_undoes_once(bench, field, page):
    bench.send("note", "a note")
    expect(page.locator("#undo")).to_have_text("Undo the note")
    page.dblclick("#undo", delay=100)
    expect(page.locator("#undo")).to_have_text("Undo the capture of field 1")
    assert bench.record().case.note is None and bench.record().fields
    page.click("#redo")
    until(lambda: bench.record().case.note == "a note")
    page.click("#undo")
    expect(page.locator("#undo")).to_have_text("Undo the capture of field 1")
    page.click("#undo")
    page.get_by_role("button", name="Fields (0)").click()
    page.get_by_role("button", name="Bring back field.png").click()
    until(lambda: bench.record().fields)


def test_a_scanned_id_opens_its_case_and_runs_no_command_however_slow(bench, page):
    own = bench.record().case
    bench.send("new_case", "uX-Dx")
    for gap_ms in (0, 120):
        bench.send("open_case", own.name)
        expect(page.locator("h1")).to_have_text(own.name)
        page.evaluate(SCAN, [[*"uX-Dx", "Enter"], gap_ms])
        expect(page.locator("h1")).to_have_text("uX-Dx")
    assert bench.store.cases.by_id(own.id).revision == own.revision


def test_help_lists_every_command_and_one_that_cannot_be_undone_asks(bench, page):
    name = bench.record().case.name
    bench.send("sign", "low grade")
    expect(page.locator("#diagnosis")).to_contain_text("Signed as low grade")
    page.keyboard.press("?")
    expect(page.locator(".palette button")).to_contain_text([each.title for each in COMMANDS.values()])
    page.keyboard.type("delete the case\n")
    expect(page.locator(".question")).to_have_text(COMMANDS["delete"].question)
    page.get_by_label("Reason").type("a scanned id\n")
    expect(button(page, COMMANDS["delete"].title)).to_be_focused()
    assert bench.store.cases.find(name)
    button(page, COMMANDS["delete"].title).click()
    expect(page.locator("h1")).to_have_text("No case is open")
    assert "a scanned id" in bench.store.journal.history(name)[-1].detail


def test_a_signature_is_for_what_the_dialog_showed_and_typing_is_kept(bench, field, page):
    page.get_by_role("button", name="Sign…").click()
    expect(page.locator(".subject .warning")).to_contain_text(bench.record().before_signing.cautions)
    page.get_by_label("Diagnosis").fill("Papillary carcinoma")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Sign…").click()
    with bench.paused("grading"):
        bench.send("exclude", field=field.id, object=largest(bench, field)[0])
        expect(page.locator(".verdict")).to_have_text("Updating…")
        expect(button(page, "Sign the case")).to_be_disabled()
    expect(page.locator(".subject")).to_contain_text(bench.record().before_signing.summary)
    button(page, "Sign the case").click()
    expect(page.get_by_label("The case changed")).to_be_focused()
    page.get_by_label("The case changed").check()
    page.get_by_label("Signer").fill("the signer")
    button(page, "Sign the case").click()
    expect(page.locator("#diagnosis")).to_contain_text("Signed as Papillary carcinoma by the signer")

    page.get_by_role("button", name="Add to library…").click()
    expect(page.locator(".options label")).to_have_text(
        [*bench.record().library_classes, "Start a new class"]
    )
    expect(page.locator(".options :checked")).to_have_count(0)
    expect(page.get_by_label("Name of the new class")).to_be_hidden()
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Amend…").click()
    page.get_by_label("Diagnosis").fill("low grade")
    page.get_by_label("Reason").fill("a second opinion")
    button(page, COMMANDS["amend"].title).click()
    until(lambda: bench.record().case.diagnosis == "low grade")


def test_a_dialog_keeps_to_its_case_and_typed_markup_stays_text(bench, page):
    name = "<img src=x> [red] ../=1+1"
    page.keyboard.press("N")
    page.get_by_label("Note").fill("meant for the first case")
    bench.send("new_case", name, patient="<b>patient")
    expect(page.locator("#case")).to_contain_text(f"{name}patient <b>patient")
    button(page, COMMANDS["note"].title).click()
    expect(page.get_by_role("alert")).to_contain_text("no longer the current case")
    assert bench.store.cases.current().note is None


def test_patient_items_and_dictation_and_finding_the_case_again(bench, page):
    own, item = bench.record().case, next(each for each in bench.record().items if each.choices)
    page.get_by_role("button", name="Add patient id…").click()
    page.get_by_label("Patient id").type("Б-7731\n")
    expect(page.locator("dialog")).to_be_hidden()
    page.keyboard.press("e")
    page.locator(f"select[name='{item.name}']").select_option(item.choices[-1])
    button(page, "Save").click()
    assert until(lambda: bench.record().case.answers)[0].value == item.choices[-1]
    bench.send("dictate", "focal necrosis")
    expect(page.locator("#flags")).to_contain_text("not yet read: focal necrosis")
    page.get_by_role("button", name="I have read it").click()
    expect(page.locator(".dictation")).to_be_hidden()

    bench.send("new_case", "another")
    page.get_by_role("button", name="Cases…").click()
    page.get_by_role("searchbox").fill("б-773")
    expect(page.locator(".case b")).to_have_text([own.name])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(own.name)


def test_waiting_pictures_are_taken_one_by_one(bench, open_page):
    bench.run_on(bench.folder).send("new_case", "before the pictures")
    bench.record()
    bench.send("sign", "nothing")
    for seed in (1, 2):
        draw_field(bench.folder / f"late {seed}.png", seed=seed, size=(256, 192))
    until(lambda: bench.store.arrivals.count_waiting() == 2)
    bench.send("new_case", "after the pictures")
    page = open_page()
    page.get_by_role("button", name="2 waiting…").click()
    expect(page.locator("#standing")).to_contain_text("capture")
    expect(page.locator("#actions button", has_text=re.compile("Survey|Automatic"))).to_have_count(0)
    page.wait_for_function(
        "() => [...document.querySelectorAll('.waiting img')].every((each) => each.naturalWidth)"
    )
    page.locator(".waiting", has_text="late 1.png").get_by_role("button", name="Add to").dblclick(delay=100)
    expect(page.locator(".waiting b")).to_have_text(["late 2.png"])
    assert [each.source for each in until(lambda: bench.record().fields)] == ["late 1.png"]
    button(page, "Dismiss…").click()
    expect(page.locator(".question")).to_have_text(COMMANDS["dismiss_waiting"].question)
    button(page, "Dismiss").click()
    until(lambda: not bench.store.arrivals.count_waiting())
