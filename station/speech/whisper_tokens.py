"""Whisper's tokens, and which of them can write the next part of a sentence of the grammar."""

import bisect
import collections
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from station.speech.grammar import END, Arc
from station.speech.phrases import TEXT
from station.speech.vocabulary import Words

_PIECES = re.compile(r" ?[A-Za-z]+| ?\d+| ?[^\sA-Za-z\d]+")
_SPACE = "Ġ"  # how the vocabulary writes one
_PUNCTUATION = (",", ".", "!", "?", ":", ";", "-", "...", " -")
# A state of the grammar, and the letters that must be written to reach it.
Place = tuple[int, str]


def letters_of(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())


class Tokens:
    """Only the tokens in plain ASCII are used, which is all that English needs."""

    def __init__(self, path: Path) -> None:
        content = msgspec.json.decode(path.read_bytes())
        self.special = {each["content"].strip("<|>"): each["id"] for each in content["added_tokens"]}
        written = ((text.replace(_SPACE, " "), token) for text, token in content["model"]["vocab"].items())
        self.ids = {text: token for text, token in written if text.isascii() and "<|" not in text}
        self.texts = {token: text for text, token in self.ids.items()}
        self.punctuation = np.array([self.ids[mark] for mark in _PUNCTUATION])
        self.end, self.full_stop = self.special["endoftext"], self.ids["."]
        self.word_beginnings = np.array([token for text, token in self.ids.items() if text[0] == " "])

    def encode(self, text: str) -> tuple[int, ...]:
        """Byte-pair encoding: the lower a pair's id, the earlier it is merged."""
        tokens = []
        for piece in _PIECES.findall(text.encode("ascii", "ignore").decode()):
            parts = list(piece)
            while pairs := [
                (self.ids[a + b], at)
                for at, (a, b) in enumerate(itertools.pairwise(parts))
                if a + b in self.ids
            ]:
                at = min(pairs)[1]
                parts[at : at + 2] = [parts[at] + parts[at + 1]]
            tokens += [self.ids[part] for part in parts if part in self.ids]
        return tuple(tokens)

    def by_letters(self, numbers: Mapping[Words, str]) -> dict[str, list[int]]:
        """Case and spaces are ignored, and "23" counts as each way in `numbers` to say it."""
        said = collections.defaultdict(list)
        for words, digits in numbers.items():
            said[digits].append(letters_of("".join(words)))
        found = collections.defaultdict(list)
        for text, token in self.ids.items():
            if (text := text.strip()).isalpha():
                found[text.lower()].append(token)
            elif text.isdecimal():
                by_digit = "".join(said[digit][0] for digit in text)
                for letters in {by_digit, *said.get(text, [])}:
                    found[letters].append(token)
        return dict(found)


class Steps(msgspec.Struct):
    """What may come next. The group of tokens at `starts[n]` begins `words[n]` and reaches `places[n]`."""

    tokens: np.ndarray
    starts: np.ndarray
    places: list[Place]
    words: list[Words]
    may_end: bool
    may_dictate: bool


class Spellings:
    """The word graph as a graph of tokens, worked out as far as it is walked."""

    def __init__(
        self, arcs: Sequence[Arc], by_letters: dict[str, list[int]], alike: Mapping[str, Sequence[str]]
    ) -> None:
        """`alike` gives a word's other spellings, such as "sell" for "cell"."""
        self._leaving = collections.defaultdict(list)
        for arc in arcs:
            self._leaving[arc.source].append(arc)
        self._by_letters, self._sorted, self._alike = by_letters, sorted(by_letters), alike
        self._steps: dict[Place, Steps] = {}

    def steps(self, place: Place) -> Steps:
        if place not in self._steps:
            found: dict[tuple[Place, Words], list[int]] = collections.defaultdict(list)
            for written, reached, words in self._walk("", place, ()):
                found[reached, words] += self._by_letters[written]
            states = [] if place[1] else list(self._skipping(place[0]))
            self._steps[place] = Steps(
                np.array([token for tokens in found.values() for token in tokens], int),
                np.cumsum([0, *map(len, found.values())])[:-1],
                [reached for reached, _ in found],
                [words for _, words in found],
                may_end=END in states,
                may_dictate=any(arc.word == TEXT for state in states for arc in self._leaving[state]),
            )
        return self._steps[place]

    def _skipping(self, state: int) -> Iterator[int]:
        yield state
        for arc in self._leaving[state]:
            if arc.word is None:
                yield from self._skipping(arc.target)

    def _walk(self, written: str, place: Place, words: Words) -> Iterator[tuple[str, Place, Words]]:
        """Every token that begins with `written`, where it leads, and the words that it begins."""
        state, owed = place
        if owed:
            written, place = written + owed[0], (state, owed[1:])
            at = bisect.bisect_left(self._sorted, written)
            if at < len(self._sorted) and self._sorted[at].startswith(written):
                if self._sorted[at] == written:
                    yield written, place, words
                yield from self._walk(written, place, words)
            return
        for source in self._skipping(state):
            for arc in self._leaving[source]:
                if arc.word and arc.word != TEXT:
                    for spelling in (arc.word, *self._alike.get(arc.word, ())):
                        yield from self._walk(written, (arc.target, letters_of(spelling)), (*words, arc.word))
