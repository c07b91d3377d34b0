"""The application: a theme, the shell, and the way in for keys."""

from typing import ClassVar

from textual import events
from textual.app import App
from textual.screen import Screen

from station.home import Home
from station.settings import Settings
from tui.dashboard.keyboard import Keyboard
from tui.dashboard.palette import Palette
from tui.dashboard.shell import Shell
from tui.dashboard.theme import THEME
from tui.dashboard.widgets.picture import Graphics


class Dashboard(App[None]):
    TITLE = "Microscope station"
    CSS_PATH = "dashboard.tcss"
    COMMANDS: ClassVar = {Palette}

    def __init__(self, home: Home, settings: Settings, graphics: Graphics | None = None) -> None:
        super().__init__()
        self.register_theme(THEME)
        self.theme, self.animation_level = THEME.name, "none"
        self.HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]
        self.VERTICAL_BREAKPOINTS = [(0, "short"), (32, "tall")]
        self.shell = Shell(home, settings, graphics)
        self._keyboard = Keyboard(self, self.shell, settings.dashboard, super().on_event)

    def get_default_screen(self) -> Screen:
        return self.shell

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            await self._keyboard.take(event)
        else:
            await super().on_event(event)
