"""Real keys and clicks, through a real daemon, into the store."""

import os
import signal

import pytest

from station import NOTICE
from station.bus.commands import COMMANDS
from tests.running import draw_field
from tests.tui.dashboard.driving import dashboard


def names(bench):
    return [case.name for case in bench.store.cases.search()]


async def test_a_case_is_started_captured_and_undone(bench, tmp_path):
    bench.send("new_case", "the-one-before")
    async with dashboard(bench) as ui:
        await ui.press("n", *"sux-1", "tab", *"P 7", "enter")  # typed ahead, and each letter is a command
        await ui.sees("sux-1 · open · tissue · patient P 7", "No field yet")
        bench.capture(*draw_field(tmp_path / "field.png"))
        count = bench.record().assessment.count
        await ui.sees("Suggests high grade", "Probability", "Field 1, as captured", f"{count} nuclei in view")
        bench.send("note", "seen")
        await ui.click_on("Undo the note", times=2)
        await ui.sees("Undid the note", "Undo the capture of field 1")
        assert len(bench.record().fields) == 1
        await ui.press("u")
        await ui.sees("Undid the capture", "No field yet")
        assert bench.record().fields == []
        await ui.press("U")
        await ui.sees("Redid the capture", "Suggests high grade")
        await ui.press("u")
        await ui.sees("No field yet")
        await ui.press("b")
        await ui.sees("Field 1 is back", "Suggests high grade")


@pytest.mark.parametrize(
    ("size", "workflow"), [((80, 24), "tissue"), ((80, 24), "smear"), ((120, 36), "tissue")]
)
async def test_every_page_shows_its_matter_and_the_notice(bench, start_case, size, workflow):
    record = start_case(name := f"pages-{workflow}-{size[0]}", workflow)
    pages = {
        "1": [record.suggestion.headline[:20], "Focus"],
        "2": ["[Gallery]" if record.groups else "[Fields]"],
        "shift+tab": ["▶ Field 1", "µm/px"] if record.groups else ["this case", "median"],
        "3": [f"▶ {name}", "not signed"],
        "4": [f"[{workflow}]", "Model", "chance"],
        "5": ["segmentation", "● ready", "Disk", "Microphone"],
    }
    async with dashboard(bench, size) as ui:
        for key, texts in pages.items():
            await ui.press(key)
            await ui.sees(NOTICE, f"{name} · open", *texts, *(flag.text[1:20] for flag in record.flags[:1]))


async def test_an_outdated_suggestion_is_withdrawn_and_cannot_be_signed(bench, start_case):
    start_case("outdated")
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        os.kill(grading := bench.pid("grading"), signal.SIGSTOP)
        try:
            bench.send("exclude_field")
            await ui.sees("Updating…")
            assert "Suggests" not in ui.text
            await ui.press("s")
            await ui.sees("still being assessed")
        finally:
            os.kill(grading, signal.SIGCONT)
        await ui.sees("No decision", "Every field is left out")


async def test_signing_needs_a_choice_and_a_yes_and_amending_a_reason(bench, start_case):
    start_case("to-sign")
    async with dashboard(bench, (80, 24)) as ui:
        await ui.sees("Suggests")
        await ui.press("s", "enter", "enter")
        await ui.sees("type your diagnosis")
        await ui.press(*"lo")
        await ui.press("enter")
        await ui.sees("Your diagnosis: low grade")
        await ui.press("enter")
        assert bench.record().case.state == "open"
        await ui.press("y")
        await ui.sees("Signed as low grade", "Suggested high grade")
        await ui.press("M", *"papilloma")
        await ui.press("enter")
        await ui.sees("New diagnosis papilloma")
        await ui.press(*"review")
        await ui.press("enter")
        await ui.sees("Amended to papilloma")
    signings = bench.record().signings
    assert [(each.diagnosis, each.reason) for each in signings] == [
        ("low grade", None),
        ("papilloma", "review"),
    ]


@pytest.mark.parametrize(
    ("meanwhile", "refusal"),
    [
        (("exclude_field",), "changed since it was shown"),
        (("new_case", "intruder"), "no longer the current case"),
    ],
)
async def test_only_what_was_on_screen_is_signed(bench, start_case, meanwhile, refusal):
    start_case(name := f"seen-{meanwhile[0]}")
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        await ui.press("s", "down", "enter")
        await ui.sees("Your diagnosis")
        bench.send(*meanwhile)
        bench.record()
        await ui.press("y")
        await ui.sees(refusal)
        if meanwhile == ("exclude_field",):
            await ui.sees("No decision")
            await ui.press("s")
            await ui.sees(f"revision {bench.record().case.revision}", "The case is empty")
            assert ui.app.screen.box.value == "low grade"
    assert bench.record(name).signings == bench.record().signings == []


async def test_a_picked_case_is_edited_by_name_and_takes_no_capture(bench, start_case):
    start_case("picked")
    start_case("at-work")
    async with dashboard(bench) as ui:
        await ui.press("3")
        await ui.sees("▶ at-work")
        await ui.press("u")
        await ui.sees("not in sight")
        await ui.press("down", "enter")
        await ui.sees("picked · open", "NOT AT THE MICROSCOPE")
        await ui.press(" ")
        await ui.sees("picked is not at the microscope")
        await ui.press("X")
        await ui.sees("Excluded by a person")
        assert (bench.record().case.name, bool(bench.record().assessment.count)) == ("at-work", True)
        await ui.press("O")
        await ui.sees("Case picked opened")
        await ui.loses("NOT AT THE MICROSCOPE")


async def test_the_case_under_the_cursor_is_deleted_after_a_yes(bench, start_case):
    start_case("doomed")
    bench.send("sign", "normal")
    start_case("kept")
    async with dashboard(bench) as ui:
        await ui.press("3")
        await ui.press("/")
        await ui.press(*"oome", "enter")
        await ui.sees("▶ doomed", "1 case")
        await ui.press("D")
        await ui.sees("Case doomed", "Signed as normal", "the reason")
        await ui.press(*"oops", "enter", "enter")
        await ui.sees("cannot be undone")
        await ui.press("n")
        await ui.loses("cannot be undone")
        assert "doomed" in names(bench)
        await ui.press("D", *"test", "enter")
        await ui.sees("cannot be undone")
        await ui.press("y")
        await ui.sees("Case doomed deleted: test", "No case matches")
    assert "doomed" not in names(bench) and "kept" in names(bench)


async def test_the_patient_the_report_and_a_dictated_note_are_filled_in_and_shown_at_signing(
    bench, start_case
):
    item = next(each for each in start_case("form").items if each.choices)
    bench.send("dictate", "no invasion seen")
    async with dashboard(bench, (80, 24)) as ui:
        await ui.sees("unread dictation")
        await ui.turn_to("Report")
        await ui.sees("dictated and not yet read: no invasion seen")
        await ui.press("enter")
        await ui.sees("type or scan it")
        await ui.scan("P-31")
        await ui.sees("patient P-31")
        await ui.click_on(item.title)
        await ui.sees("choose one")
        await ui.press("%", "enter")  # a stray answer is not taken
        await ui.press("backspace")
        await ui.sees(item.choices[1])
        await ui.press("down", "down", "enter")
        await ui.sees(f"{item.title}: {item.choices[1]}")
        await ui.press("V")
        await ui.sees("Is this what was said?")
        await ui.press("y")
        await ui.sees("marked as read", "Note: no invasion seen")
        await ui.loses("unread dictation")
        bench.record()
        await ui.press("s")
        await ui.sees("Sign the case", "patient P-31", f"{item.title}: {item.choices[1]}", "no invasion seen")


async def test_a_new_class_takes_a_key_of_its_own(bench, start_case):
    start_case("slip")
    bench.send("sign", "hgih grade")
    classes = bench.store.classes("tissue")
    async with dashboard(bench) as ui:
        await ui.sees("Signed as")
        await ui.press("P", *"hgih", "enter", "enter")
        await ui.sees("“hgih” is not a class")
        await ui.press("y", "enter")
        await ui.sees("“hgih” is not a class")
        await ui.press("+")
        await ui.sees("Class hgih", COMMANDS["promote"].question)
        await ui.press("n")
        await ui.sees("[1 Live]")
    assert bench.store.classes("tissue") == classes


async def test_selected_text_is_copied_and_only_then_does_ctrl_c_quit(bench, start_case):
    start_case("COPY-ME")
    async with dashboard(bench) as ui:
        await ui.sees("COPY-ME · open")
        row = next(at for at, line in enumerate(ui.lines) if "COPY-ME" in line)
        await ui.pilot.mouse_down(offset=(1, row))
        await ui.pilot.hover(offset=(8, row))
        await ui.pilot.mouse_up(offset=(8, row))
        await ui.press("ctrl+c")
        await ui.sees("clipboard")
        assert ui.app.clipboard.strip() == "COPY-ME"
        await ui.press("ctrl+y")
        await ui.until(lambda: "Suggests high grade" in ui.app.clipboard)
        await ui.pilot.click(offset=(60, row))
        await ui.press("ctrl+c")
        await ui.until(lambda: ui.app.return_code == 0)


async def test_a_long_refusal_is_read_whole_and_news_does_not_push_it_away(bench, start_case):
    start_case("refusal")
    refusal = " ".join(f"Word{number}" for number in range(50))
    async with dashboard(bench, (80, 24)) as ui:
        await ui.sees("Suggests")
        ui.shell.session.refuse(refusal)
        bench.send("note", "from elsewhere")
        await ui.until(lambda: ui.shell.session.remarks[-1].text == "Note written")
        await ui.sees(refusal)
        await ui.press("?")
        await ui.sees("pagedown for more")
        listed = str(ui.app.screen.query_one(".about Static").content)
        assert all(command.title in listed for command in COMMANDS.values() if command.key)
        assert all(binding.description in listed for page in ui.shell.pages for binding in page.BINDINGS)


async def test_users_text_stays_text(bench, start_case):
    name, label = "[red]=1+1<b>[/]\\", "[@click=app.quit]x[/b]"
    start_case(name, patient="[/]../x")
    bench.send("note", "[bold]$error {0}")
    async with dashboard(bench) as ui:
        await ui.sees(name, "patient [/]../x", "[bold]$error {0}")
        await ui.press("s", *label)
        await ui.sees(f"Case {name}", f"{label}  as typed")
        await ui.press("enter", "y")
        await ui.sees(f"Signed as {label}", f"Case {name} signed as {label}")
        await ui.press("3")
        await ui.sees(f"▶ {name}", f"✔ {label[:10]}")
        ui.shell.session.refuse("a file named \x1b]0;title\x07")
        await ui.sees(r"\x1b]0;title\x07")


async def test_the_palette_holds_every_command_and_runs_one(bench, start_case):
    start_case("palette")
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        await ui.press("ctrl+p")
        await ui.sees(COMMANDS["capture"].title)
        offered = [str(option.prompt) for option in ui.app.screen.query_one("CommandList").options]
        assert all(any(command.title in each for each in offered) for command in COMMANDS.values())
        await ui.press(*"undo the")
        await ui.loses(COMMANDS["capture"].title)
        await ui.sees(COMMANDS["undo"].title)
        await ui.press("enter")
        await ui.sees("Undid the capture")


async def test_training_is_started_from_the_library(bench, start_case):
    start_case("training")
    newest = max(model.id for workflow in ("tissue", "smear") for model in bench.store.models.all(workflow))
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        await ui.press("4", "T")
        await ui.sees("Training")
        await ui.sees(f"Model {newest + 1} · default method", "Balanced accuracy", "True class")
        bench.store.models.hold(bench.store.models.get(newest + 1), "it validates worse")
        await ui.sees(f"Model {newest + 1} is held back: it validates worse", f"restore {newest + 1}")
        bench.store.models.activate(bench.store.models.get(newest + 1))


async def test_a_barcode_opens_its_case_from_anywhere_and_fires_nothing(bench, start_case):
    earlier = start_case("on-the-stage")
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        for keys in ["1", "2", "3/", "4", "5", "1s", "1D", "1?", "1:"]:
            await ui.press(*keys)
            await ui.scan(barcode := f"uxDyq-{keys}")
            await ui.sees(f"Case {barcode} started", f"{barcode} · open")
            await ui.scan("on-the-stage")
            await ui.sees("Case on-the-stage opened", "Suggests")
        for barcode in ("uXs-1", "27uX"):
            await ui.scan(barcode, gap_s=0.1)
            await ui.sees(f"Case {barcode} started")
            bench.send("open_case", "on-the-stage")
            await ui.sees("on-the-stage · open")
    assert bench.record() == earlier


async def test_a_barcode_without_enter_does_nothing(bench, start_case):
    earlier = start_case("no-enter")
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        await ui.press(*"uX-17", gap_s=0.1)
        await ui.sees("without its Enter")
    assert bench.record() == earlier


async def test_barcodes_fill_the_boxes_of_a_new_case(bench):
    async with dashboard(bench) as ui:
        await ui.press("n", "tab")
        await ui.scan("PATIENT-9")
        await ui.scan("SLIDE-9")
        await ui.sees("SLIDE-9 · open · tissue · patient PATIENT-9")
