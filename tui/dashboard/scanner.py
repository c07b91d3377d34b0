"""Telling a barcode scanner from a person, by the time between keys."""

from typing import NamedTuple

from textual.events import Key

SHORTEST_ID = 3
BURST_PATIENCE = 6  # once keys have come in a burst, this many gaps may pass before it is over
_MODIFIERS = ("_shift", "_control", "_alt", "_super", "_lock")  # some terminals report these as keys


class Run(NamedTuple):
    """Keys that came close together."""

    keys: list[Key]

    @property
    def text(self) -> str:
        return "".join(key.character or "" for key in self.keys if key.is_printable)

    @property
    def scanned(self) -> bool:
        return len(self.text) >= SHORTEST_ID and self.keys[-1].key == "enter"

    @property
    def by_hand(self) -> bool:
        """Two fingers can land together, and a key that is held repeats; no hand does more."""
        return not self.scanned and (len(self.text) < SHORTEST_ID or len(set(self.text)) == 1)


class Scanner:
    """Holds each character back for one gap, to see whether another follows."""

    def __init__(self, gap_s: float) -> None:
        self._gap_s = gap_s
        self._held: list[Key] = []

    @property
    def due(self) -> float | None:
        """When `release` must be called if no other key comes."""
        if not self._held:
            return None
        return self._held[-1].time + self._gap_s * (BURST_PATIENCE if len(self._held) > 1 else 1)

    def feed(self, key: Key) -> list[Run]:
        """The runs that this key ends."""
        if key.key.endswith(_MODIFIERS):
            return []
        runs = self.release() if self.due is not None and key.time > self.due else []
        self._held.append(key)
        return runs if key.is_printable else runs + self.release()

    def release(self) -> list[Run]:
        held, self._held = self._held, []
        return [Run(held)] if held else []
