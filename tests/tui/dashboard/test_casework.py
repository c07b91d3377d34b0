"""Real keys and clicks, through a real daemon, into the store."""

import os
import signal

import pytest

from station import NOTICE
from station.bus.commands import COMMANDS
from tests.running import draw_field
from tests.tui.dashboard.driving import dashboard
from tui.dashboard.widgets.picture import Picture


def names(bench):
    return [case.name for case in bench.store.cases.search()]


async def test_a_case_is_started_captured_and_undone(bench, tmp_path):
    async with dashboard(bench) as ui:
        await ui.press("n", *"sux-1", "tab", *"P 7", "enter")  # typed ahead, and each letter is a command
        await ui.sees("sux-1 · open · tissue · patient P 7", "No field yet")
        bench.capture(*draw_field(tmp_path / "field.png"))
        count = bench.settled().assessment.count
        await ui.sees(
            "Suggests  high grade", "Probability", "Field 1, as captured", f"{count} nuclei in view"
        )
        await ui.press("u")
        await ui.sees("Field 1 removed", "No field yet")
    assert bench.settled().fields == []


@pytest.mark.parametrize(
    ("size", "workflow"), [((80, 24), "tissue"), ((80, 24), "smear"), ((120, 36), "tissue")]
)
async def test_every_page_shows_its_matter_and_the_notice(bench, start_case, size, workflow):
    view = start_case(name := f"pages-{workflow}-{size[0]}", workflow)
    pages = {
        "1": [f"Suggests  {view.assessment.label}", view.assessment.score_kind.capitalize(), "Focus"],
        "2": ["▶ Field 1", "µm/px"],
        "shift+tab": ["this case", "median"]
        if size[1] > 24
        else ["This c", view.assessment.neighbours[0].label],
        "3": [f"▶ {name}", "not signed"],
        "4": [f"[{workflow}]", "Model", "chance"],
        "5": ["segmentation", "● ready", "Disk", "Microphone"],
    }
    async with dashboard(bench, size) as ui:
        for key, texts in pages.items():
            await ui.press(key)
            await ui.sees(NOTICE, f"{name} · open", *texts)


async def test_an_outdated_suggestion_is_withdrawn_and_cannot_be_signed(bench, start_case):
    start_case("outdated")
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        os.kill(grading := bench.pid("grading"), signal.SIGSTOP)
        try:
            bench.send("exclude")
            await ui.sees("Updating…", "Out of date")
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
        assert bench.settled().case.state == "open"
        await ui.press("y")
        await ui.sees("Signed as low grade", "Suggested  high grade")
        await ui.press("M", *"papilloma")
        await ui.press("enter")
        await ui.sees("New diagnosis papilloma")
        await ui.press(*"review")
        await ui.press("enter")
        await ui.sees("Amended to papilloma")
    signings = bench.settled().signings
    assert [(each.diagnosis, each.reason) for each in signings] == [
        ("low grade", None),
        ("papilloma", "review"),
    ]


@pytest.mark.parametrize(
    ("meanwhile", "refusal"),
    [
        (("exclude",), "changed since it was shown"),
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
        bench.settled()
        await ui.press("y")
        await ui.sees(refusal)
    assert bench.settled(name).signings == bench.settled().signings == []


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
        await ui.press("x")
        await ui.sees("Excluded by a person")
        assert (bench.settled().case.name, bool(bench.settled().assessment.count)) == ("at-work", True)
        await ui.press("O")
        await ui.sees("Case picked opened")
        await ui.loses("NOT AT THE MICROSCOPE")


async def test_the_case_under_the_cursor_is_deleted_after_a_yes(bench, start_case):
    start_case("doomed")
    start_case("kept")
    async with dashboard(bench) as ui:
        await ui.press("3")
        await ui.press("/")
        await ui.press(*"oome", "enter")
        await ui.sees("▶ doomed", "1 case")
        await ui.press("D")
        await ui.sees("Case doomed", "cannot be undone")
        await ui.press("n")
        await ui.loses("cannot be undone")
        assert "doomed" in names(bench)
        await ui.press("D", "y")
        await ui.sees("Case doomed deleted", "No case matches")
    assert "doomed" not in names(bench) and "kept" in names(bench)


async def test_the_mouse_chooses_a_nucleus_and_draws_a_region(bench, start_case):
    field = start_case("mouse").fields[0]
    measured = bench.store.fields.measurements(field.id)
    largest = measured.boxes[:, 2:].min(axis=1).argmax()
    async with dashboard(bench) as ui:
        await ui.press("2")
        await ui.sees("Field 1 of 1", "This case")
        await ui.until(
            lambda: ui.shell.page.field_view.scene and ui.shell.page.field_view.query_one(Picture).size
        )
        area = ui.shell.page.field_view.region
        across = min(area.width / field.width, 2 * area.height / field.height)

        def cell_at(x, y):
            middle_x, middle_y = area.center
            return int(middle_x + (x - field.width / 2) * across), int(
                middle_y + (y - field.height / 2) * across / 2
            )

        await ui.pilot.click(offset=cell_at(*measured.centres[largest]))
        await ui.sees(f"Nucleus {measured.ids[largest]}")
        await ui.press("x")
        await ui.sees("1 excluded")
        assert bench.settled().tally(field).excluded == [measured.ids[largest]]

        await ui.pilot.mouse_down(offset=cell_at(500, 400))
        await ui.pilot.mouse_up(offset=cell_at(100, 100))
        await ui.sees("confined to")
    region = bench.settled().fields[0].region
    assert (region.x, region.y, region.width, region.height) == pytest.approx(
        (100, 100, 400, 300), abs=2 * 2 / across
    )


async def test_a_cell_is_chosen_in_the_gallery_reclassified_and_searched_for(bench, start_case):
    start_case("gallery", "smear")
    async with dashboard(bench) as ui:
        await ui.sees("Differential")
        await ui.press("2")
        await ui.click_on("Cells")
        await ui.click_on("1.3")
        await ui.sees("▶ 1.3", "This cell, 3")
        await ui.press("k", *"mc")
        await ui.press("enter")
        await ui.sees("1.3 ✎", "MCL  1")
        before = set(bench.settled().assessment.queried.attributes)
        await ui.press("6")
        await ui.sees("Finding similar")
        assert set(bench.settled().assessment.queried.attributes) == before ^ {"shape"}
        await ui.press("u")
        await ui.loses("✎")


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
        await ui.sees("Field 1 removed")


async def test_training_is_started_from_the_library(bench, start_case):
    start_case("training")
    newest = max(model.id for workflow in ("tissue", "smear") for model in bench.store.models.all(workflow))
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        await ui.press("4", "T")
        await ui.sees("Training")
        await ui.sees(f"Model {newest + 1} · default method", "Balanced accuracy", "True class")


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
    assert bench.settled() == earlier


async def test_a_barcode_without_enter_does_nothing(bench, start_case):
    earlier = start_case("no-enter")
    async with dashboard(bench) as ui:
        await ui.sees("Suggests")
        await ui.press(*"ux-17", gap_s=0.008)
        await ui.sees("without its Enter")
    assert bench.settled() == earlier


async def test_barcodes_fill_the_boxes_of_a_new_case(bench):
    async with dashboard(bench) as ui:
        await ui.press("n", "tab")
        await ui.scan("PATIENT-9")
        await ui.scan("SLIDE-9")
        await ui.sees("SLIDE-9 · open · tissue · patient PATIENT-9")
