"""Whisper, confined to the grammar. When it is in doubt, pocketsphinx gives a second opinion."""

import itertools
from pathlib import Path
from typing import get_args

import numpy as np

from station.errors import StationError
from station.speech.grammar import Grammar, Mode, graph_of
from station.speech.phrases import TEXT
from station.speech.pocketsphinx_engine import Pocketsphinx
from station.speech.recogniser import UNCLEAR, Recogniser, Recognition
from station.speech.second_opinion import Witness, is_sure, weigh
from station.speech.vocabulary import Words, number_forms
from station.speech.whisper_network import Line, Network, TokenTree
from station.speech.whisper_prompts import prompt_for, woken
from station.speech.whisper_search import Reading, search
from station.speech.whisper_tokens import Spellings, Tokens, letters_of
from station.speech.wire import RATE_HZ

# Whisper learnt on windows of 30 s. Shorter ones are quicker, and it bears them while enough silence is left.
LEAST_WINDOW_S, SILENCE_S, LONGEST_WINDOW_S = 6.0, 3.0, 30.0
NOTE_SILENCE_S = 10.0
GLANCE_S, GLANCE_WINDOW_S = 2.0, 3.0  # of a sound longer than LONG_S, the beginning is heard first
LONG_S = 3.5
MOST_MISFIT, MOST_PROPOSED_MISFIT = 8.0, 16.0  # beyond these a reading is given up
MOST_WAKE_WORD_MISFIT = 4.0
MOST_PROMPT_TOKENS = 223  # Whisper's own limit
MOST_TOKENS_A_SECOND = 8


class Whisper(Recogniser):
    name = "whisper"

    def __init__(self, folder: Path) -> None:
        try:
            self._tokens, self._network = Tokens(folder / "tokenizer.json"), Network(folder)
        except Exception:  # onnxruntime's errors share no narrower class
            raise StationError(
                f"{folder} holds no sound Whisper model: remove it and run `station voice install`"
            ) from None
        self._no_speech = self._tokens.special["nocaptions"]
        self._second = Pocketsphinx()

    def expect(self, grammar: Grammar) -> None:
        self._second.expect(grammar)
        self._grammar, self._alike = grammar, grammar.phrases.homophones
        self._by_letters = self._tokens.by_letters(number_forms(grammar.phrases))
        self._prompts = {mode: self._prompt(prompt_for(grammar, mode)) for mode in get_args(Mode)}
        self._spellings = {
            mode: Spellings(grammar.graph(mode, self.knows), self._by_letters, self._alike)
            for mode in get_args(Mode)
        }
        self._wake_line = self._tokens.encode(woken(grammar))
        self._wake_words = self._spell([(*words, TEXT) for words in grammar.wake_words] + grammar.wake_words)
        self._glanced = (0, True)

    def knows(self, word: str) -> bool:
        return bool(letters_of(word)) and (word == TEXT or not any(map(str.isdigit, word)))

    def recognise(self, samples: np.ndarray, mode: Mode) -> Recognition:
        if mode in ("command", "review") and len(samples) > LONG_S * RATE_HZ and not self._glance(samples):
            return Recognition((), UNCLEAR)
        sound = self._encode(samples, SILENCE_S)
        tree = TokenTree(self._network, sound, self._prompts[mode], self._wake_line * (mode == "command"))
        witness = Witness(self._unprompted_score(sound), float(tree.opening_scores[self._no_speech]))
        if mode == "command" and not self._may_wake(tree, witness):
            return Recognition((), UNCLEAR, noise=witness.is_noise)
        readings = search(tree, self._spellings[mode], self._tokens, MOST_MISFIT)
        if is_sure(readings, witness, self._grammar, mode):
            words = readings[0].words
            return Recognition(words, None, bool(self._grammar.wake_length(words)), clear=True)
        opinions = self._second.readings(samples, mode)
        for words in sorted(
            {each.words for each in opinions if each.words} - {each.words for each in readings}
        ):
            readings += self._rate(tree, words)
        return weigh(readings, opinions, witness, self._grammar, mode)

    def transcribe(self, samples: np.ndarray, opening: Words) -> str:
        tokens = self._tokens
        first = line = tokens.encode(f"{self._written(opening)},") if opening else ()
        tree = TokenTree(self._network, self._encode(samples, NOTE_SILENCE_S), self._prompt(""), first)
        if tree.opening_scores[self._no_speech] > np.log(0.5):
            return ""
        choices, any_token = tokens.word_beginnings, np.array([tokens.end, *tokens.texts])
        for _ in range(round(MOST_TOKENS_A_SECOND * len(samples) / RATE_HZ)):
            if (token := int(choices[tree.scores([line])[0][choices].argmax()])) == tokens.end:
                break
            line, choices = (*line, token), any_token
        text = _without_repeats("".join(tokens.texts[token] for token in line[len(first) :])).strip('"')
        return "" if letters_of(text) == letters_of("".join(opening)) else text[:1].upper() + text[1:]

    def _glance(self, samples: np.ndarray) -> bool:
        """Whether it may begin with the wake word. The answer is kept for the next pause of the same talk."""
        beginning = samples[: round(GLANCE_S * RATE_HZ)]
        if (key := hash(beginning.tobytes())) != self._glanced[0]:
            sound = self._network.encode(beginning, GLANCE_WINDOW_S)
            tree = TokenTree(self._network, sound, self._prompt(woken(self._grammar)), self._wake_line)
            self._glanced = key, bool(self._wake_readings(tree, MOST_WAKE_WORD_MISFIT))
        return self._glanced[1]

    def _encode(self, samples: np.ndarray, silence_s: float) -> dict[str, np.ndarray]:
        window_s = min(max(len(samples) / RATE_HZ + silence_s, LEAST_WINDOW_S), LONGEST_WINDOW_S)
        return self._network.encode(samples, window_s)

    def _unprompted_score(self, sound: dict[str, np.ndarray]) -> float:
        tree = TokenTree(self._network, sound, self._prompt(""), self._wake_line)
        return max((each.score for each in self._wake_readings(tree, MOST_MISFIT)), default=-np.inf)

    def _may_wake(self, tree: TokenTree, witness: Witness) -> bool:
        """A laboratory's own wake word may be one that Whisper writes only when prompted."""
        if witness.bears_out(with_wake_word=True):
            return True
        return not witness.is_noise and bool(self._wake_readings(tree, MOST_WAKE_WORD_MISFIT))

    def _wake_readings(self, tree: TokenTree, most_misfit: float) -> list[Reading]:
        return search(tree, self._wake_words, self._tokens, most_misfit, first_only=True)

    def _rate(self, tree: TokenTree, words: Words) -> list[Reading]:
        """Whisper's opinion of a sentence that it did not find itself."""
        tree.scores([self._tokens.encode(self._written(words) + ".")])  # in one step, not one a token
        return search(tree, self._spell([words]), self._tokens, MOST_PROPOSED_MISFIT, first_only=True)

    def _written(self, words: Words) -> str:
        wake_length = self._grammar.wake_length(words)
        parts = (" ".join(part) for part in (words[:wake_length], words[wake_length:]) if part)
        return f" {', '.join(parts).capitalize()}"

    def _spell(self, sentences: list[Words]) -> Spellings:
        return Spellings(graph_of(sentences), self._by_letters, self._alike)

    def _prompt(self, text: str) -> Line:
        special, before = self._tokens.special, self._tokens.encode(text)[-MOST_PROMPT_TOKENS:]
        return (
            *(special["startofprev"], *before) * bool(before),
            special["startoftranscript"],
            special["notimestamps"],
        )


build = Whisper


def _without_repeats(text: str) -> str:
    """Whisper can fall into saying a sentence over and over."""
    return ". ".join(sentence for sentence, _ in itertools.groupby(f"{text} ".split(". "))).strip()
