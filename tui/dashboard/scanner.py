"""Telling a barcode scanner from a person, by the time between keys."""

from enum import Enum, auto
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from textual.events import Key

SHORTEST_ID = 3
SLOW_MARGIN_S = 0.125  # how much slower than configured a scanner may be, and still fire no command
STALL_S = 2.0  # the longest hold-up in the middle of a scan that is recognised as one
_MODIFIERS = ("_shift", "_control", "_alt", "_super", "_lock")  # some terminals report these as keys


class Effect(Enum):
    """What a key would do, which decides how long it is held back."""

    TYPES = auto()  # into a box. A quick typist and a slow scanner are alike here, and neither does harm
    LOOKS = auto()  # such as turning a page. It acts soon, and still counts as the start of a slow scan
    ACTS = auto()


class Run(NamedTuple):
    """Keys that came close together."""

    keys: list[Key]
    before: str = ""  # what led up to them, and has been let through already
    broken: bool = False  # it may be the rest of a scan that was held up, and so only a part of an id
    after_burst: bool = False  # it surely is

    @property
    def text(self) -> str:
        return self.before + "".join(key.character or "" for key in self.keys if key.is_printable)

    @property
    def scanned(self) -> bool:
        return not self.broken and len(self.text) >= SHORTEST_ID and self.keys[-1].key == "enter"

    @property
    def by_hand(self) -> bool:
        """Two fingers can land together, and a key that is held repeats; no hand does more."""
        return not (self.after_burst and self.text) and (
            len(self.text) < SHORTEST_ID or len(set(self.text)) == 1
        )


class Scanner:
    """Holds each character back, to see whether another follows."""

    def __init__(self, gap_s: float) -> None:
        self._gap_s, self._slow_gap_s = gap_s, gap_s + SLOW_MARGIN_S
        self._held: list[Key] = []
        self._effect = Effect.ACTS  # of the first that is held
        self._looked, self._looked_until = "", 0.0
        self._suspect_until, self._was_burst = 0.0, False

    @property
    def due(self) -> float | None:
        """When `release` must be called if no other key comes."""
        if not self._held:
            return None
        return self._held[-1].time + (self._gap_s if self._is_quick() else self._slow_gap_s)

    def ended_before(self, key: Key) -> list[Run]:
        """Call it before `feed`: what these keys do may change the next one's effect."""
        return self.release() if self.due is not None and key.time > self.due else []

    def feed(self, key: Key, effect: Effect) -> list[Run]:
        """The run that this key ends, if any."""
        if key.key.endswith(_MODIFIERS):
            return []
        if not self._held:
            self._effect = effect
            if key.time > self._looked_until:
                self._looked = ""
        self._held.append(key)
        return [] if key.is_printable else self.release()

    def release(self) -> list[Run]:
        if not self._held:
            return []
        looked = self._is_quick() and self._effect is Effect.LOOKS
        held, self._held = self._held, []
        broken, last = held[0].time < self._suspect_until, held[-1]
        gaps_s = [later.time - earlier.time for earlier, later in pairwise(held)]
        typed = self._effect is Effect.TYPES and median(gaps_s or [0]) > self._gap_s  # two fingers began it
        run = Run(held, self._looked, broken or typed, broken and self._was_burst)
        self._was_burst = not run.by_hand
        if looked and run.by_hand:
            self._looked, self._looked_until = run.text, last.time + self._slow_gap_s
        else:
            doubt_s = STALL_S if len(run.text) > 1 and not run.after_burst else self._slow_gap_s
            until = last.time + doubt_s if last.is_printable else 0.0
            self._looked = ""
            self._suspect_until = max(until, self._suspect_until) if until and run.after_burst else until
        return [run]

    def _is_quick(self) -> bool:
        alone = len(self._held) == 1 and set(self._looked) <= {self._held[0].character}
        return alone and self._effect is not Effect.ACTS
