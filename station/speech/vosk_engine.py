"""vosk, with a model from a folder."""

import collections
import json
from pathlib import Path
from typing import get_args

import numpy as np
import vosk

from station.errors import StationError
from station.speech.grammar import END, START, Arc, Grammar, Mode
from station.speech.recogniser import OTHER_WORDS, UNCLEAR, Recogniser, Recognition
from station.speech.vocabulary import Words
from station.speech.wire import RATE_HZ

UNKNOWN = "[unk]"
PEAK = 16000  # every utterance is brought to this level
LEAST_CONFIDENCE = 0.6
CLEAR_CONFIDENCE = 0.9  # a word's confidence is its share against its rivals


class Vosk(Recogniser):
    name = "vosk"

    def __init__(self, folder: Path) -> None:
        vosk.SetLogLevel(-2)
        if not (folder / "am" / "final.mdl").is_file():
            raise StationError(f"{folder} is not a vosk model: it has no am/final.mdl")
        if not (folder / "graph" / "Gr.fst").is_file():
            raise StationError(
                f"the vosk model in {folder} cannot take a grammar: use one of the small models"
            )
        try:
            self._model = vosk.Model(str(folder))
        except Exception:  # vosk raises nothing narrower
            raise StationError(f"the vosk model in {folder} is damaged: install it again") from None

    def expect(self, grammar: Grammar) -> None:
        self._grammar, self._recognisers = grammar, {}
        for mode in get_args(Mode):
            sentences = [*_examples(grammar.graph(mode, self.knows)), *[UNKNOWN] * self.knows(UNKNOWN)]
            recogniser = vosk.KaldiRecognizer(self._model, RATE_HZ, json.dumps(sentences, ensure_ascii=False))
            recogniser.SetWords(True)
            self._recognisers[mode] = recogniser

    def knows(self, word: str) -> bool:
        return self._model.vosk_model_find_word(word) >= 0

    def recognise(self, samples: np.ndarray, mode: Mode) -> Recognition:
        recogniser = self._recognisers[mode]
        recogniser.AcceptWaveform((samples * (PEAK / (np.abs(samples).max() + 1e-5))).astype("<i2").tobytes())
        found = json.loads(recogniser.FinalResult()).get("result", [])
        heard = tuple(each["word"] for each in found)
        doubt = None
        if UNKNOWN in heard:
            doubt = OTHER_WORDS
        elif any(each["conf"] < LEAST_CONFIDENCE for each in found):
            doubt = UNCLEAR
        words = tuple(word for word in heard if word != UNKNOWN)
        clear = all(each["conf"] >= CLEAR_CONFIDENCE for each in found)
        return Recognition(words, doubt, bool(self._grammar.wake_length(heard)), clear)


build = Vosk


def _examples(arcs: list[Arc]) -> list[str]:
    """A sentence through every arc. vosk learns word pairs from these, so its result must still be parsed."""
    before = _shortest(arcs, START)
    after = _shortest([Arc(arc.target, arc.source, arc.word) for arc in arcs], END)
    sentences = (before[arc.source] + _words(arc) + after[arc.target][::-1] for arc in arcs)
    return sorted({" ".join(sentence) for sentence in sentences})


def _shortest(arcs: list[Arc], origin: int) -> dict[int, Words]:
    leaving = collections.defaultdict(list)
    for arc in arcs:
        leaving[arc.source].append(arc)
    paths: dict[int, Words] = {origin: ()}
    frontier = [origin]
    for state in frontier:
        for arc in leaving[state]:
            if arc.target not in paths:
                paths[arc.target] = paths[state] + _words(arc)
                frontier.append(arc.target)
    return paths


def _words(arc: Arc) -> Words:
    return (arc.word,) if arc.word else ()
