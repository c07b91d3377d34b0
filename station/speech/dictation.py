"""The utterances of one dictated note, written down a stretch at a time."""

import numpy as np

from station.speech.recogniser import Recogniser
from station.speech.vocabulary import Words
from station.speech.wire import RATE_HZ

LONGEST_STRETCH_S = 20.0


class Dictation:
    def __init__(self, recogniser: Recogniser, opening: Words, samples: np.ndarray) -> None:
        """`samples` begins with the words `opening`, which are no part of the note."""
        self._recogniser, self._opening, self._unwritten = recogniser, opening, samples
        self._written: list[str] = []

    def add(self, samples: np.ndarray) -> None:
        if len(self._unwritten) + len(samples) > LONGEST_STRETCH_S * RATE_HZ:
            self._write()
        self._unwritten = np.concatenate([self._unwritten, samples])

    def finish(self) -> str:
        self._write()
        return " ".join(filter(None, self._written))

    def _write(self) -> None:
        self._written.append(self._recogniser.transcribe(self._unwritten, self._opening))
        self._opening, self._unwritten = (), self._unwritten[:0]
