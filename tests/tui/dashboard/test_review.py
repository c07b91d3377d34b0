"""Looking at a case's objects and correcting them."""

import pytest

from station.support.text import capitalised
from tests.running import draw_field
from tests.tui.dashboard.driving import dashboard
from tui.dashboard.widgets.picture import Picture


async def cell_finder(ui, field):
    """From a pixel of the field to the screen's cell over it."""
    view = ui.shell.page.field_view
    await ui.until(lambda: view.scene and view.scene.objects and view.query_one(Picture).size)
    area = view.region
    across = min(area.width / field.width, 2 * area.height / field.height)
    return lambda x, y: (
        int(area.center[0] + (x - field.width / 2) * across),
        int(area.center[1] + (y - field.height / 2) * across / 2),
    )


async def drag(ui, start, end):
    await ui.pilot.mouse_down(offset=start)
    await ui.pilot.mouse_up(offset=end)


def decisions(record):
    return {
        (field.id, number): each.label
        for field in record.fields
        for number, each in field.tally.decisions.items()
    }


async def test_the_mouse_chooses_a_nucleus_and_draws_a_region_and_slips_do_nothing(bench, start_case):
    before = start_case("mouse")
    measured = bench.store.fields.measurements((field := before.fields[0]).id)
    largest = measured.boxes[:, 2:].min(axis=1).argmax()
    async with dashboard(bench) as ui:
        await ui.turn_to("Fields")
        await ui.sees("Field 1 of 1", "This case")
        cell_at = await cell_finder(ui, field)
        await ui.press("x")
        await ui.sees("Choose a nucleus first")
        x, y = cell_at(300, 300)
        await drag(ui, (x, y), (x + 3, y + 1))
        await ui.sees("too small")
        assert bench.record().case.revision == before.case.revision

        await ui.pilot.click(offset=cell_at(*measured.centres[largest]))
        await ui.sees(f"Nucleus {(number := int(measured.ids[largest]))} of field 1")
        await ui.press("k", *"str", "enter")
        await ui.sees("stromal · changed from")
        assert decisions(bench.record()) == {(field.id, number): "stromal"}
        await ui.press("x")
        await ui.sees("1 excluded")
        assert bench.record().fields[0].tally.excluded == [number]

        await drag(ui, cell_at(500, 400), cell_at(100, 100))
        await ui.sees("confined to")
    region = bench.record().fields[0].region
    assert (region.x, region.y, region.width, region.height) == pytest.approx((100, 100, 400, 300), abs=60)


async def test_the_result_the_evidence_and_the_references_are_the_records(bench, start_case):
    record = start_case("evidence")
    async with dashboard(bench, (120, 60)) as ui:
        await ui.turn_to("Result")
        await ui.sees(
            *(f"{capitalised(each.title)} {each.text} {each.limits}".strip() for each in record.quantities)
        )
        await ui.turn_to("Evidence")
        first = record.evidence[0]
        await ui.sees(f"{capitalised(first.feature)} favours ■ {first.favours}", f"this case {first.text}")
        await ui.sees(*(f"{label} {text}" for label, text in first.range_texts.items()))
        await ui.press("x")
        await ui.sees("not in sight")
        await ui.turn_to("Similar")
        await ui.sees("This case, field 1", "both at one scale")
        await ui.press("left", "+")
        neighbours = record.similar.neighbours
        await ui.sees(f"{len(neighbours)} of {len(neighbours)} · ■ {neighbours[-1].label}")
        await ui.until(lambda: ui.text.count("bar 20 µm") == 2)


async def test_cells_are_moved_by_a_key_accepted_by_class_and_undone(bench, start_case):
    start_case("gallery", "smear")
    async with dashboard(bench) as ui:
        await ui.turn_to("Gallery")
        cursor = ui.shell.page.tab.cursor
        first, second = (await ui.until(lambda: cursor.places))[:2]
        assert first.object.review
        await ui.press("enter", "right", "enter")
        await ui.sees("2 selected", "e eosinophil")
        await ui.press("e")  # which otherwise fills in the report
        await ui.sees("2 leukocytes: eosinophil")
        assert decisions(bench.record()) == {first.cell: "eosinophil", second.cell: "eosinophil"}
        assert cursor.place.object.review and cursor.place.cell not in (first.cell, second.cell)
        await ui.sees("Undo calling 2")
        await ui.press("u")  # which a moment ago meant unidentified
        await ui.sees("Undid calling 2")
        assert decisions(bench.record()) == {}

        await ui.until(lambda: ui.shell.session.record == bench.record())
        await ui.press("*")
        section = cursor.place.section
        await ui.sees(f"{len(section.objects)} selected")
        await ui.press("y")
        await ui.sees("accepted")
        assert decisions(bench.record()) == {(each.field, each.id): section.label for each in section.objects}

        bench.send("cell", field=second.object.field, object=second.object.id)  # as voice would
        await ui.until(lambda: cursor.place.cell == second.cell)
        await ui.turn_to("Similar")
        await ui.sees(f"leukocyte {second.object.id}", "both at one scale")
        before = set(bench.record().similar.queried.attributes)
        await ui.press("6")
        await ui.sees("Finding similar")
        assert set(bench.record().similar.queried.attributes) == before ^ {"shape"}


async def test_flags_lead_and_unreviewed_cells_are_signed_only_by_the_overrides_own_key(bench, start_case):
    record = start_case("override", "smear")
    async with dashboard(bench, (80, 24)) as ui:
        await ui.sees(f"⚑ {capitalised(record.flags[0].text)}")
        await ui.press("s", *"odd", "enter")
        await ui.sees("Your diagnosis: odd", f"override: sign with {record.before_signing.override}")
        await ui.press("y")
        await ui.sees("Your diagnosis: odd")
        await ui.press("o")
        await ui.sees("Signed as odd")
    assert bench.record().signings[0].override == record.before_signing.override


async def test_a_candidate_gets_a_yes_or_a_no(bench, start_case):
    """Drawn tissue has no mitoses, so the workflow's first gallery is stored as if it asked about them."""
    case = start_case("marks").case
    verdict = bench.store.cases.verdict(case)
    gallery = verdict.assessment.galleries[0]
    gallery.mark = "mitosis"
    async with dashboard(bench) as ui:
        await ui.turn_to("Gallery")
        for key in "m,":
            bench.store.cases.save_verdict(bench.record().case, verdict)
            await ui.sees("m a mitosis")
            await ui.press(key)
            await ui.loses("m a mitosis")
    first, second = (each.object for each in gallery.exhibits[:2])
    assert bench.record().fields[0].tally.marks == {"mitosis": {first: True, second: False}}


async def test_a_count_is_typed_and_a_missed_cell_is_pointed_out(bench, start_case):
    field = start_case("typed", "smear").fields[0]
    async with dashboard(bench) as ui:
        await ui.turn_to("Fields")
        await ui.press("E", *"7,5", "enter")
        await ui.sees("WBC 7.5")
        assert bench.record().case.inputs == {"wbc": 7.5}
        await ui.sees("add a leukocyte")
        cell_at = await cell_finder(ui, field)
        await drag(ui, cell_at(100, 100), cell_at(200, 200))
        await ui.sees("is searched for a leukocyte")
    after = bench.record().fields[0]
    assert (len(after.added), after.region) == (1, None)


async def test_the_map_shows_a_layer_and_a_click_on_it_chooses_a_field(bench, start_case, tmp_path):
    start_case("mapped", "smear")
    bench.capture(*draw_field(tmp_path / "next.png", "MCL", workflow="smear", x_um=90, size=(768, 576)))
    record = bench.record()
    async with dashboard(bench) as ui:
        await ui.sees(record.maps[0].title, record.maps[0].summary, "Field 2, as captured")
        await ui.press("tab")
        await ui.sees(capitalised(record.layers[0].title)[:15], record.layers[0].most)
        area = ui.shell.page.query_one("SlideMap Picture").region
        await ui.pilot.click(offset=(area.x + area.width // 2 - 8, area.y + area.height // 2))
        await ui.sees("Field 1, as captured")
