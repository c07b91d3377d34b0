"""For `station doctor`: each check gives a sentence when all is well, or raises the cause and its remedy."""

import select
from collections.abc import Generator
from contextlib import closing
from typing import Literal

import numpy as np

from station.errors import StationError
from station.home import Home
from station.speech.devices import Device, samples_of
from station.speech.engines import engines_for, open_recogniser
from station.speech.grammar import Grammar
from station.speech.phrases import load_phrases
from station.speech.settings import VoiceSettings
from station.speech.terms import all_terms
from station.speech.wire import News

BLOCKS_SAMPLED = 12


def check_microphone(settings: VoiceSettings, home: Home) -> str:
    with closing(follow_device("microphone", settings, home)) as news:
        samples = np.concatenate([samples_of(next(news)) for _ in range(BLOCKS_SAMPLED)])
    name = settings.microphone or "the default microphone"
    if not samples.any():
        return f"{name} opens, but is perfectly silent: is it muted?"
    return f"{name} hears the room at {20 * np.log10(samples.std() + 1e-9):.0f} dB of full scale"


def check_speaker(settings: VoiceSettings, home: Home) -> str:
    with closing(follow_device("speaker", settings, home)) as news:
        next(news)
    return f"{settings.speaker or 'the default speaker'} plays, and espeak answers"


def check_speech_model(settings: VoiceSettings, home: Home) -> str:
    phrases = load_phrases(settings.language, home.config_folder)
    recogniser = open_recogniser(settings, phrases, home)
    recogniser.expect(grammar := Grammar(phrases, all_terms(home)))
    if unsayable := grammar.unsayable(recogniser.knows):
        raise StationError(
            f"{recogniser.name} has no words for {', '.join(unsayable[:5])}: "
            f"give other ways to say them in phrases/{settings.language}.yaml"
        )
    remarks = [f"{recogniser.name} knows every command and class"]
    if settings.engine == "auto" and recogniser.name != engines_for(settings)[0].name:
        remarks.append("`station voice install` fetches a model that hears better")
    if settings.language == "en" and (
        unnamed := load_phrases("en").commands.keys() - phrases.commands.keys()
    ):
        remarks.append(f"your phrases/en.yaml has no phrase for {', '.join(sorted(unnamed))}")
    return "; ".join(remarks)


def follow_device(
    name: Literal["microphone", "speaker"], settings: VoiceSettings, home: Home
) -> Generator[News, None, None]:
    """A device's news, until it has a problem."""
    with closing(Device(name, settings, load_phrases(settings.language, home.config_folder))) as device:
        while device.descriptor is not None:
            select.select([device.descriptor], [], [], 0.5)
            all_news = device.news()
            if device.problem:
                raise StationError(device.problem)
            yield from all_news
