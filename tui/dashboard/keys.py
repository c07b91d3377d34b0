"""Keys as people read them."""

from collections.abc import Iterable

from textual.content import Content
from textual.keys import key_to_character

from station.bus.commands import COMMANDS
from tui.dashboard.theme import KEY, MUTED, clickable, joined, line

COMMAND_BY_CHARACTER = {key_to_character(command.key): name for name, command in COMMANDS.items()}


def key_label(key: str) -> str:
    return (key_to_character(key) or "").strip() or key


def key_of(command: str) -> str:
    return key_label(COMMANDS[command].key)


def hint(key: str, words: str) -> Content:
    """`key` is a key as shown, or the name of a command, which a click then runs."""
    if key in COMMANDS:
        return clickable(hint(key_of(key), words), f"screen.command('{key}')")
    return line((key, KEY), " ", (words, MUTED))


def hints(pairs: Iterable[tuple[str, str]], width: int = 1000) -> Content:
    """As many as fit."""
    fitting: list[Content] = []
    for pair in pairs:
        if joined([*fitting, hint(*pair)], "  ").cell_length <= width:
            fitting.append(hint(*pair))
    return joined(fitting, "  ")
