"""The dashboard while the daemon, the camera and the disk come and go."""

from station.bus.commands import COMMANDS
from station.record.waiting import waiting_pictures
from tests.receiver import Receiver
from tests.running import Station, draw_field
from tests.tui.dashboard.driving import dashboard

NO_VOICE = "voice: {enabled: false}\n"


async def test_it_starts_first_shows_the_live_view_takes_pedals_and_outlives_the_daemon(tmp_path):
    with Station(tmp_path, NO_VOICE + "dashboard: {capture_pedal: pagedown, listen_pedal: b}") as station:
        async with dashboard(station) as ui:
            await ui.sees("The station is not running", "No case is open")
            station.start("sim")
            await ui.sees("● Live", "SIMULATED", "Focus")
            await ui.press("pagedown")
            await ui.sees("No case is open: press n")

            await ui.scan("LIVE-1")
            await ui.sees("LIVE-1 · open")
            await ui.until(lambda: ui.shell.session.status.live_fps)
            await ui.press("5")
            await ui.sees(" 0 frames/s")  # the lease has lapsed
            await ui.press(*["pagedown"] * 10, gap_s=0.033)  # held down
            await ui.sees("✔ Field 1")
            await ui.press("b")
            await ui.sees("✘ Voice")  # the voice service's own answer
            assert len(station.record().fields) == 1

            station.stop()
            await ui.press("1")
            await ui.sees("The station is not running", "Field 1, as captured")
            station.start()
            await ui.sees("● ready")
            await ui.press("u")
            await ui.sees("Undid the capture of field 1")


async def test_standing_faults_take_one_line_and_waiting_pictures_are_taken_one_by_one(tmp_path):
    (folder := tmp_path / "camera").mkdir()
    for seed, name in enumerate(("first", "second", "third")):
        draw_field(folder / f"{name}.png", seed=seed, size=(256, 192))
    receiver = Receiver("reject")
    config = f"voice: {{microphone: no such device}}\nhandoff: {{to: '{receiver.to}'}}"
    with receiver, Station(tmp_path / "home", config) as station:
        station.start(folder).send("new_case", "W-1", patient="P1")
        async with dashboard(station, (80, 24)) as ui:
            for key in "12345":
                await ui.press(key)
                await ui.sees(f"[{key} ", "3 pictures waiting", "▲ not listening")
            await ui.press("1", "w")
            await ui.sees("Case W-1 · patient P1", "first.png", "second.png", "third.png")
            await ui.until(lambda: ui.app.screen.query_one("FieldView").scene)
            second, third = (each.name for each in waiting_pictures(station.store)[1::-1])
            await ui.press("down", "enter")
            await ui.sees("2 pictures waiting", "1 field captured")
            assert [field.source for field in station.record().fields] == [second]
            await ui.press("W")
            await ui.sees(third)
            await ui.press("a")
            await ui.sees("Every waiting picture", COMMANDS["dismiss_waiting"].question)
            await ui.press("y")
            await ui.loses("pictures waiting")

            station.send("sign", "normal")
            await ui.press("5", *["down"] * 5)
            trouble = await ui.until(lambda: (each := station.client.status().of("handoff")).trouble and each)
            await ui.sees("microphone: ", trouble.detail, "sends it again")
            receiver.manner = "accept"
            await ui.press("L")
            await ui.sees(COMMANDS["send_again"].question)
            await ui.press("y")
            await ui.until(lambda: receiver.accepted)
            await ui.loses("sends it again")


async def test_a_full_disk_is_told(tmp_path):
    with Station(tmp_path, NO_VOICE + "reserve_mb: 1000000000") as station:
        async with dashboard(station.start(), (80, 24)) as ui:
            await ui.sees("disk is full")


async def test_cases_are_paged_and_filtered_without_a_daemon(station):
    with station.store.db.transaction():
        for number in range(100):
            station.store.cases.add(f"C{number:02}", "smear" if number % 10 == 0 else "tissue", None)
    async with dashboard(station, (80, 24)) as ui:
        await ui.press("3")
        await ui.sees("▶ C99", "not running")
        # The banner takes a row from the list, which is then read again.
        await ui.until(lambda: len(ui.shell.page.cases) == 14 and "C86" in ui.text)
        last = 86
        await ui.press("right")
        await ui.sees(f"▶ C{last - 1}", "page 2")
        await ui.press("up")
        await ui.sees(f"▶ C{last}", "page 1")
        await ui.click_on("smear")
        await ui.sees("▶ C90", "10 cases")
        await ui.press("tab", "tab")
        await ui.sees("[signed]", "No case matches")


async def test_it_leaves_when_its_database_is_set_aside(station):
    async with dashboard(station) as ui:
        await ui.sees("not running")
        station.home.database.rename(station.home.data / "aside")
        await ui.until(lambda: ui.app.return_code == 1)
