"""The `voice` section of the configuration."""

from typing import Annotated, Literal

import msgspec

EngineName = Literal["auto", "whisper", "vosk", "pocketsphinx"]


class VoiceSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
    engine: EngineName = "auto"  # auto is the first of the others that has a model
    whisper_model: str = ""  # a folder; empty is the one that `station voice install` fills
    vosk_model: str = ""  # likewise
    language: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_-]{2,16}$")] = "en"  # names the phrase file
    microphone: str = ""  # part of a device's name; empty is the system's default
    speaker: str = ""
    synthesiser_voice: str = ""  # empty is the one that the phrase file names
    words_per_minute: Annotated[int, msgspec.Meta(ge=80, le=400)] = 175
    answer_within_s: Annotated[float, msgspec.Meta(gt=0, le=60)] = 10.0  # a question expires after this
