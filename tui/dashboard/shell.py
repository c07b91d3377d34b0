"""The one screen: the bars that are always there, round the page that is showing."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from station.home import Home
from station.settings import Settings
from tui.dashboard.controls import Controls
from tui.dashboard.dialogs import KeyList
from tui.dashboard.pages.case import CasePage
from tui.dashboard.pages.cases import CasesPage
from tui.dashboard.pages.health import HealthPage
from tui.dashboard.pages.library import LibraryPage
from tui.dashboard.pages.live import LivePage
from tui.dashboard.pages.page import Page
from tui.dashboard.session import POLL_S, Session
from tui.dashboard.widgets.bars import BottomBars, TopBars
from tui.dashboard.widgets.picture import Graphics

PAGES = (LivePage, CasePage, CasesPage, LibraryPage, HealthPage)


class Shell(Screen[None]):
    AUTO_FOCUS = "LivePage"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(index + 1), f"page({index})") for index in range(len(PAGES))),
        Binding("question_mark", "keys"),
        Binding("colon", "app.command_palette"),
        Binding("q,ctrl+c", "app.quit"),
    ]

    def __init__(self, home: Home, settings: Settings, graphics: Graphics | None) -> None:
        super().__init__()
        self.session = Session(home, settings, self.call_later, self._changed)
        self.controls = Controls(self, self.session, lambda command: self.page.aim(command))
        self.pages: list[Page] = [kind(self.session, self.controls, graphics) for kind in PAGES]
        self.page = self.pages[0]
        self._top = TopBars(self.session, [kind.TITLE for kind in PAGES])
        self._bottom = BottomBars(self.session)
        self._redraw_due = False

    def compose(self) -> ComposeResult:
        yield self._top
        for page in self.pages:
            page.display = page is self.page
            yield page
        yield self._bottom

    def on_mount(self) -> None:
        self.session.start()
        self.set_interval(POLL_S, self._poll)

    def _poll(self) -> None:
        if self.session.orphaned:
            self.app.exit(
                return_code=1, message="station: the database was replaced: open the dashboard again"
            )
        self.session.poll()

    def on_unmount(self) -> None:
        self.session.stop()

    def on_screen_resume(self) -> None:
        self.page.enter()
        self._changed()

    def on_screen_suspend(self) -> None:
        self.page.leave()

    def _changed(self) -> None:
        """Changes that come together are drawn once."""
        if not self._redraw_due:
            self._redraw_due = True
            self.call_later(self._redraw)

    def _redraw(self) -> None:
        self._redraw_due = False
        if self.is_active:
            self._top.show(self.page.TITLE)
            self._bottom.show(self.page.hints())
            self.page.redraw()

    def action_command(self, name: str) -> None:
        self.controls.run(name)

    def action_page(self, index: int, picked: str | None = None) -> None:
        if self.page is not self.pages[index]:
            self.page.leave()
            self.page.display, self.page = False, self.pages[index]
            self.page.display = True
            self.set_focus(self.page)
            self.page.enter()
        self.session.pick(picked)
        self._redraw()

    def action_keys(self) -> None:
        self.app.push_screen(KeyList(self.session.settings.dashboard))

    def on_cases_page_picked(self, message: CasesPage.Picked) -> None:
        self.action_page(PAGES.index(CasePage), message.name)

    async def scanned(self, name: str) -> None:
        """Any question is dropped unanswered, and the case comes to the microscope."""
        self.controls.cancel()
        while self.app.screen is not self:
            await self.app.pop_screen()
        self.action_page(PAGES.index(CasePage if isinstance(self.page, CasePage) else LivePage))
        self.session.open_or_start(name)
