"""The command palette, from the one table."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider

from station.bus.commands import COMMANDS
from tui.dashboard.keys import key_label
from tui.dashboard.shell import Shell
from tui.dashboard.theme import KEY, fitted, line


class Palette(Provider):
    def _entries(self) -> Iterator[tuple[str, str, Callable[[], object]]]:
        shell = self.app.screen_stack[0]
        assert isinstance(shell, Shell)
        for command in COMMANDS.values():
            yield key_label(command.key), command.title, partial(shell.controls.run, command.name)
        for index, page in enumerate(shell.pages):
            yield str(index + 1), f"Go to {page.TITLE}", partial(shell.action_page, index)
        yield "?", "Show the keys", shell.action_keys
        yield "q", "Quit the dashboard", self.app.exit

    async def discover(self) -> Hits:
        for key, title, run in self._entries():
            yield DiscoveryHit(line(fitted((key, KEY), 7), title), run, text=title)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for key, title, run in self._entries():
            if score := matcher.match(title):
                yield Hit(score, line(fitted((key, KEY), 7), matcher.highlight(title)), run, text=title)
