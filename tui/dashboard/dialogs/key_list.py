"""Every key, from the command table and from the bindings themselves."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from tui.dashboard.dialogs.basic import Dialog
from tui.dashboard.keys import hints, key_label
from tui.dashboard.theme import KEY, line, paragraphs

Keys = list[tuple[str, str]]  # a key as it is shown, and what it does
KEY_WIDTH = 12


def described(bindings: Iterable[BindingType]) -> Keys:
    """Bindings that share a description share a line."""
    keys: dict[str, list[str]] = {}
    for binding in Binding.make_bindings(bindings):
        keys.setdefault(binding.description, []).append(key_label(binding.key))
    return [(" ".join(labels), description) for description, labels in keys.items()]


class KeyList(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss")]

    def __init__(self, sections: Mapping[str, Keys]) -> None:
        super().__init__("Keys", paragraphs(*(_section(*each) for each in sections.items())))

    def body(self) -> ComposeResult:
        yield Static(hints([("↑↓", "scroll"), ("Esc", "close")]))


def _section(title: str, keys: Keys) -> list[Content]:
    cells = [line((key.ljust(KEY_WIDTH - 1), KEY), " ", words) for key, words in keys if key]
    return [line((title, "bold $primary")), *cells]
