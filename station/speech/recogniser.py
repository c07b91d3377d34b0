"""The protocol of a speech recogniser."""

from typing import Protocol

import msgspec
import numpy as np

from station.errors import StationError
from station.speech.grammar import Grammar, Mode
from station.speech.vocabulary import Words

OTHER_WORDS = "other words came with it"
UNCLEAR = "it was not clear enough"


class Recognition(msgspec.Struct, frozen=True):
    words: Words  # those of the grammar that were heard
    doubt: str | None = None  # why they must not be acted on
    addressed: bool = False  # whether the utterance clearly began with the wake word
    clear: bool = False  # whether they had a clear lead over every sentence with another meaning
    noise: bool = False  # it was known to be no speech at all


class Recogniser(Protocol):
    name: str

    def expect(self, grammar: Grammar) -> None:
        """Listens for this grammar from now on."""

    def knows(self, word: str) -> bool:
        """Whether a word of the grammar can be heard at all."""

    def recognise(self, samples: np.ndarray, mode: Mode) -> Recognition:
        """`samples` is one utterance at 16 kHz, from -1 to 1."""

    def transcribe(self, samples: np.ndarray, opening: Words) -> str:
        """What is said after the words `opening`, in up to 30 s. Only for one that `knows` TEXT."""
        raise StationError(f"{self.name} takes no dictation")
