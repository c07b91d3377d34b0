"""The one screen: the bars that are always there, round the page that is showing."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from station.home import Home
from station.settings import Settings
from tui.dashboard.controls import Controls
from tui.dashboard.dialogs.key_list import KeyList, described
from tui.dashboard.keys import KEYED_COMMANDS, key_label
from tui.dashboard.pages.case import CasePage
from tui.dashboard.pages.cases import CasesPage
from tui.dashboard.pages.health import HealthPage
from tui.dashboard.pages.library import LibraryPage
from tui.dashboard.pages.live import LivePage
from tui.dashboard.pages.page import Page, PicturePage, ScrollingPage
from tui.dashboard.session import POLL_S, Session
from tui.dashboard.widgets.bars import BottomBars, TopBars
from tui.dashboard.widgets.panel import Panel
from tui.dashboard.widgets.picture import Graphics

PAGES = (LivePage, CasePage, CasesPage, LibraryPage, HealthPage)


class Shell(Screen[None]):
    AUTO_FOCUS = "LivePage"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(index + 1), f"page({index})", "Go to a page") for index in range(len(PAGES))),
        Binding("question_mark", "keys", "Show these keys"),
        Binding("colon,ctrl+p", "app.command_palette", "Find a command by its name"),
        Binding("ctrl+c", "copy_or_quit", "Copy the selected text; with none, quit"),
        Binding("ctrl+y", "copy_page", "Copy all the text of the page"),
        Binding("q,ctrl+q", "app.quit", "Quit; the station keeps running"),
    ]

    def __init__(self, home: Home, settings: Settings, graphics: Graphics | None) -> None:
        super().__init__()
        self.session = Session(home, settings, self.call_later, self._changed)
        self.controls = Controls(self, self.session, graphics, lambda: self.page)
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
            self.page.redraw()
            self._bottom.show(self.page.hints(), isinstance(self.page, PicturePage))

    def action_command(self, name: str) -> None:
        self.controls.run(name)

    def action_copy_or_quit(self) -> None:
        if self.selections:
            self._copy(self.get_selected_text() or "")
        else:
            self.app.exit()

    def action_copy_page(self) -> None:
        panels = (panel for part in (self._top, self.page) for panel in part.query(Panel) if panel.size.area)
        self._copy("\n".join(panel.drawn.plain for panel in panels))

    def _copy(self, text: str) -> None:
        """Through the terminal (OSC 52), so it reaches the clipboard at the person's end of an SSH link."""
        self.app.copy_to_clipboard("\n".join(each.rstrip() for each in text.splitlines()))
        self.session.tell("sent to the terminal's clipboard")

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
        settings, record = self.session.settings.dashboard, self.session.record
        pedals = [(settings.capture_pedal, "Pedal: capture"), (settings.listen_pedal, "Pedal: push to talk")]
        sections = {
            "Commands": [(key_label(command.key), command.title) for command in KEYED_COMMANDS] + pedals,
            "Every page": described(self.BINDINGS),
            "Live and Case pages": described(PicturePage.BINDINGS),
            "Live page": described(LivePage.BINDINGS),
            "Case page": described(CasePage.BINDINGS),
            "Cases page": described(CasesPage.BINDINGS),
            "Library and Health pages": described([*ScrollingPage.BINDINGS, *LibraryPage.BINDINGS]),
        }
        if record and record.class_keys:
            keys = [(key, name) for name, key in record.class_keys.items()]
            sections["Classes, for what is selected in the gallery"] = keys
        self.app.push_screen(KeyList(sections))

    def on_page_rearranged(self) -> None:
        self._changed()

    def on_cases_page_picked(self, message: CasesPage.Picked) -> None:
        self.action_page(PAGES.index(CasePage), message.name)

    async def scanned(self, name: str) -> None:
        """Any question is dropped unanswered, and the case comes to the microscope."""
        self.controls.cancel()
        while self.app.screen is not self:
            await self.app.pop_screen()
        self.action_page(PAGES.index(CasePage if isinstance(self.page, CasePage) else LivePage))
        self.session.open_or_start(name)
