"""The protocol of a speech recogniser, and the choice of one."""

from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np

from station.errors import StationError
from station.home import Home
from station.speech.grammar import Grammar, Mode
from station.speech.phrases import Phrases
from station.speech.settings import VoiceSettings
from station.speech.vocabulary import Words

MODELS = "speech-models"  # the folder in the home that `station voice install` fills
OTHER_WORDS = "other words came with it"
UNCLEAR = "it was not clear enough"


class Recognition(msgspec.Struct, frozen=True):
    words: Words  # those of the grammar that were heard
    doubt: str | None = None  # why they must not be acted on
    addressed: bool = False  # whether the utterance clearly began with the wake word


class Recogniser(Protocol):
    name: str

    def expect(self, grammar: Grammar) -> None:
        """Listens for this grammar from now on."""

    def knows(self, word: str) -> bool:
        """Whether a word of the grammar can be heard at all."""

    def recognise(self, samples: np.ndarray, mode: Mode) -> Recognition:
        """`samples` is one utterance at 16 kHz, from -1 to 1."""


def vosk_folder(settings: VoiceSettings, phrases: Phrases, home: Home) -> Path:
    return (
        Path(settings.vosk_model).expanduser()
        if settings.vosk_model
        else home.data / MODELS / phrases.vosk_model
    )


def open_recogniser(settings: VoiceSettings, phrases: Phrases, home: Home) -> Recogniser:
    folder = vosk_folder(settings, phrases, home)
    has_model = bool(settings.vosk_model or (phrases.vosk_model and folder.is_dir()))
    if settings.engine == "vosk" or (settings.engine == "auto" and has_model):
        if not has_model:
            raise StationError("vosk has no model; run `station voice install`, or set voice.vosk_model")
        from station.speech.vosk_engine import Vosk

        return Vosk(folder)
    if not settings.language.startswith("en"):
        raise StationError(
            f"pocketsphinx hears only English; the language {settings.language} needs a vosk model"
        )
    from station.speech.sphinx_engine import Pocketsphinx

    return Pocketsphinx()
