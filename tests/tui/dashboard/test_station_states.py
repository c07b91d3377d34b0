"""The dashboard while the daemon, the camera and the disk come and go."""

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
            assert len(station.settled().fields) == 1

            station.stop()
            await ui.press("1")
            await ui.sees("The station is not running", "Field 1, as captured")
            station.start()
            await ui.sees("● ready")
            await ui.press("u")
            await ui.sees("Field 1 removed")


async def test_waiting_pictures_and_a_full_disk_are_seen_from_every_page(tmp_path):
    (folder := tmp_path / "camera").mkdir()
    draw_field(folder / "early.png")
    with Station(tmp_path / "home", NO_VOICE + "reserve_mb: 1000000000") as station:
        station.start(folder)
        async with dashboard(station, (80, 24)) as ui:
            for key in "12345":
                await ui.press(key)
                await ui.sees(f"[{key} ", "1 picture waiting", "disk is full")
            await ui.press("W", "y")
            await ui.loses("1 picture waiting")


async def test_a_missing_microphone_is_one_line_everywhere_and_explained_in_health(tmp_path):
    with Station(tmp_path, "voice: {microphone: no such device}") as station:
        station.start()
        async with dashboard(station, (80, 24)) as ui:
            await ui.sees("Voice has no working microphone")
            await ui.press("5", *["down"] * 4)
            await ui.sees("Voice has no working microphone", "microphone: ")


async def test_cases_are_paged_and_filtered_without_a_daemon(station):
    with station.store.db.transaction():
        for number in range(100):
            station.store.cases.add(f"C{number:02}", "smear" if number % 10 == 0 else "tissue", None)
    async with dashboard(station, (80, 24)) as ui:
        await ui.press("3")
        await ui.sees("▶ C99", "not running")
        await ui.until(lambda: ui.shell.page.cases[-1].name in ui.text)
        last = int(ui.shell.page.cases[-1].name[1:])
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
