"""The table of recognisers, and the choice of one. Each is imported only when it is used."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import msgspec
import platformdirs

from station import FOLDER_NAME
from station.errors import StationError
from station.home import Home
from station.speech.phrases import Phrases
from station.speech.recogniser import Recogniser
from station.speech.settings import VoiceSettings

MODELS = "speech-models"  # the folder in the home that `station voice install` fills
WHISPER_MODEL = "whisper-base.en"


class Engine(msgspec.Struct, frozen=True):
    """Its module, `NAME_engine`, has `build(folder)`, or `build()` where it needs no model."""

    name: str
    only_english: bool
    # The folder that the configuration names, and the name of the one that is installed.
    model: Callable[[VoiceSettings, Phrases], tuple[str, str]] | None = None


# `auto` takes the first that can serve.
_TABLE = (
    Engine("whisper", True, lambda settings, _: (settings.whisper_model, WHISPER_MODEL)),
    Engine("vosk", False, lambda settings, phrases: (settings.vosk_model, phrases.vosk_model)),
    Engine("pocketsphinx", True),
)
ENGINES = {engine.name: engine for engine in _TABLE}


def engines_for(settings: VoiceSettings) -> list[Engine]:
    """Those that the configuration allows, best first."""
    named = [engine for engine in _TABLE if settings.engine in ("auto", engine.name)]
    if able := [engine for engine in named if settings.language.startswith("en") or not engine.only_english]:
        return able
    raise StationError(
        f"{settings.engine} hears only English; the language {settings.language} needs a vosk model"
    )


def model_folder(engine: Engine, settings: VoiceSettings, phrases: Phrases, home: Home) -> Path:
    """Where its model is installed."""
    if engine.model is None:
        raise StationError(f"{engine.name} needs no model")
    configured, name = engine.model(settings, phrases)
    if not (configured or name):
        raise StationError(f"phrases/{settings.language}.yaml names no {engine.name}_model")
    return Path(configured).expanduser() if configured else home.data / MODELS / name


def open_recogniser(settings: VoiceSettings, phrases: Phrases, home: Home) -> Recogniser:
    for engine in engines_for(settings):
        folders = _installed(*engine.model(settings, phrases), home) if engine.model else []
        if folders or engine.model is None:
            return import_module(f"station.speech.{engine.name}_engine").build(*folders[:1])
    raise StationError(
        f"{engine.name} has no model; run `station voice install`, or set voice.{engine.name}_model"
    )


def _installed(configured: str, name: str, home: Home) -> list[Path]:
    """A home without the model, such as the demonstration's, borrows that of the user's usual home."""
    if configured:
        return [Path(configured).expanduser()]
    folders = (data / MODELS / name for data in (home.data, platformdirs.user_data_path(FOLDER_NAME)))
    return [folder for folder in folders if name and folder.is_dir()]
