"""The utterances of one dictated note, written down a stretch at a time."""

import numpy as np

from station.speech.phrases import TEXT
from station.speech.recogniser import Recogniser
from station.speech.vocabulary import Words
from station.speech.wire import RATE_HZ

LONGEST_STRETCH_S = 20.0
LONGEST_OPENING_S = 2.5  # a longer sound holds some of the note as well


class Dictation:
    def __init__(self, recogniser: Recogniser, words: Words, samples: np.ndarray) -> None:
        """`words` are those heard in the first utterance. They end in TEXT if the note ran straight on."""
        self._recogniser = recogniser
        self._written: list[str] = []
        self._recorded: list[np.ndarray] = []
        runs_on = TEXT in words or len(samples) > LONGEST_OPENING_S * RATE_HZ
        self._opening = tuple(word for word in words if word != TEXT) if runs_on else ()
        self._unwritten = samples if runs_on else samples[:0]

    def record(self, samples: np.ndarray) -> None:
        """All that the microphone hears, since noise can make soft words pass for a pause."""
        self._recorded.append(samples)

    def keep(self) -> None:
        """Speech has just ended, so what is recorded belongs to the note."""
        samples, self._recorded = np.concatenate([self._unwritten[:0], *self._recorded]), []
        if self._opening or len(self._unwritten) + len(samples) > LONGEST_STRETCH_S * RATE_HZ:
            self._write()
        self._unwritten = np.concatenate([self._unwritten, samples])

    def finish(self) -> str:
        self._write()
        return " ".join(filter(None, self._written))

    def _write(self) -> None:
        if len(self._unwritten):
            self._written.append(self._recogniser.transcribe(self._unwritten, self._opening))
        self._opening, self._unwritten = (), self._unwritten[:0]
