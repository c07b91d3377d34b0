"""Telling a barcode scanner from a person, by the time between keys."""

from typing import NamedTuple

from textual.events import Key

SHORTEST_ID = 3
BURST_PATIENCE = 6  # once keys have come in a burst, this many gaps may pass before it is over
STALL_S = 2.0  # the longest hold-up in the middle of a scan that is recognised as one
_MODIFIERS = ("_shift", "_control", "_alt", "_super", "_lock")  # some terminals report these as keys


class Run(NamedTuple):
    """Keys that came close together."""

    keys: list[Key]
    broken: bool = False  # it may be the rest of a scan that was held up, and so only a part of an id

    @property
    def text(self) -> str:
        return "".join(key.character or "" for key in self.keys if key.is_printable)

    @property
    def scanned(self) -> bool:
        return not self.broken and len(self.text) >= SHORTEST_ID and self.keys[-1].key == "enter"

    @property
    def by_hand(self) -> bool:
        """Two fingers can land together, and a key that is held repeats; no hand does more."""
        if len(self.text) >= SHORTEST_ID:
            return len({key.key for key in self.keys}) == 1
        return True


class Scanner:
    """Holds each character back for one gap, to see whether another follows."""

    def __init__(self, gap_s: float) -> None:
        self._gap_s = gap_s
        self._held: list[Key] = []
        self._suspect_until = 0.0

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
        if not held:
            return []
        run, last = Run(held, broken=held[0].time < self._suspect_until), held[-1]
        doubt_s = STALL_S if len(held) > 1 else self._gap_s * BURST_PATIENCE
        self._suspect_until = last.time + doubt_s if last.is_printable else 0.0
        return [run]
