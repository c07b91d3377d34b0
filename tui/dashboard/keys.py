"""Keys as people read them."""

from collections.abc import Iterable

from textual.content import Content
from textual.keys import key_to_character

from station.bus.commands import COMMANDS
from tui.dashboard.theme import KEY, MUTED, clickable, joined, line

KEYED_COMMANDS = [command for command in COMMANDS.values() if command.key]  # the palette has the others too
COMMAND_BY_CHARACTER = {key_to_character(command.key): command.name for command in KEYED_COMMANDS}
_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}


def key_label(key: str) -> str:
    if key.startswith("shift+"):
        return "shift+" + key_label(key.removeprefix("shift+"))
    character = key_to_character(key) or " "
    return character if character.isprintable() and character != " " else _ARROWS.get(key, key)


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
