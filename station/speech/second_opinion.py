"""Weighs Whisper's readings with pocketsphinx's, whose mistakes are of another kind.

Scores and misfits are those of `whisper_search.Reading`.
"""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from station.speech.grammar import UNFINISHED, Grammar, Intent, Mode
from station.speech.recogniser import OTHER_WORDS, UNCLEAR, Recognition
from station.speech.whisper_search import Reading

SURE_MISFIT, SURE_LEAD = 1.5, 3.0  # within these, Whisper needs no second opinion
CLEAR_LEAD = 1.2  # over the nearest rival, once the votes are added
VOTE, DOUBTING_VOTE = 1.5, 0.75  # of each of pocketsphinx's readings
UNFINISHED_COST = 2.0  # Whisper's usual mistake is to stop early
DIGIT_COST = 3.0  # of each after the first in an answer: its other mistake is to repeat itself

# The most misfit with which a sentence is carried out. Somewhat beyond it, the station asks.
ALONE_MISFIT, ALONE_ASKS = 2.3, 1.5
AGREED_MISFIT, AGREED_ASKS = 3.5, 4.0
AGREED_MISFIT_A_LETTER = 0.25  # a long phrase seldom fits both recognisers by chance
WOKEN_MISFIT = 2.0  # more again, after a wake word that was plain
SHORT_LETTERS, SHORT_MISFIT = 7, 0.5  # in a review, any stray word comes near some short one


class Witness(msgspec.Struct):
    """Signs that anything was said. From mere noise Whisper copies its prompt, and with little misfit."""

    wake_word: float  # its score with no prompt: about -1 where it was said, and -11 where it was not
    no_speech: float  # the logarithm of that probability

    @property
    def woken(self) -> bool:
        return self.wake_word > -4

    @property
    def is_noise(self) -> bool:
        return self.no_speech > -1.2

    def bears_out(self, with_wake_word: bool) -> bool:
        return self.wake_word > -7 if with_wake_word else not self.is_noise


def is_sure(readings: Sequence[Reading], witness: Witness, grammar: Grammar, mode: Mode) -> bool:
    if not readings or readings[0].misfit > SURE_MISFIT:
        return False
    best, meaning = readings[0], grammar.parse(readings[0].words, mode)
    if meaning == Intent(UNFINISHED) or not witness.bears_out(bool(grammar.wake_length(best.words))):
        return False
    near = (each for each in readings if each.score > best.score - SURE_LEAD)
    return all(grammar.parse(each.words, mode) == meaning for each in near)


def weigh(
    readings: Sequence[Reading],
    opinions: Sequence[Recognition],
    witness: Witness,
    grammar: Grammar,
    mode: Mode,
) -> Recognition:
    woken = witness.woken
    votes: dict[Intent | None, float] = defaultdict(float)
    for opinion in opinions:
        votes[grammar.parse(opinion.words, mode)] += DOUBTING_VOTE if opinion.doubt else VOTE
    undoubted = {grammar.parse(opinion.words, mode) for opinion in opinions if not opinion.doubt}
    best: dict[Intent, Reading] = {}
    for reading in sorted(readings, key=lambda each: each.score):
        if meaning := grammar.parse(reading.words, mode):
            best[meaning] = reading
    if undoubted - {None, Intent(UNFINISHED)}:
        best.pop(Intent(UNFINISHED), None)
    if not best:
        return Recognition((), UNCLEAR, woken, noise=witness.is_noise)
    totals = {meaning: reading.score + votes[meaning] - _cost(meaning) for meaning, reading in best.items()}
    meaning, *rivals = sorted(totals, key=lambda each: -totals[each])
    words, misfit = best[meaning].words, best[meaning].misfit
    wake_length = grammar.wake_length(words)
    most, asks = ALONE_MISFIT + 0.5 * bool(votes[meaning]), ALONE_ASKS
    if meaning in undoubted and (woken or not wake_length):
        letters = len("".join(words[wake_length:]))
        most, asks = AGREED_MISFIT + AGREED_MISFIT_A_LETTER * letters + WOKEN_MISFIT * woken, AGREED_ASKS
    elif all(opinion.doubt == OTHER_WORDS for opinion in opinions):
        most, asks = ALONE_MISFIT, 0
    if wake_length:
        seconded = meaning in undoubted
    else:
        seconded = bool(votes[meaning] or (meaning.name == "digits" and opinions[0].words))
    imagined = not (seconded or witness.bears_out(bool(wake_length)))
    if imagined or misfit > most + asks or (misfit > most and meaning.name == UNFINISHED):
        return Recognition((), UNCLEAR, woken, noise=witness.is_noise)
    if mode == "review" and not wake_length and len("".join(words)) <= SHORT_LETTERS:
        most = SHORT_MISFIT
    leads = meaning.name == "digits" or not rivals or totals[meaning] - totals[rivals[0]] > CLEAR_LEAD
    return Recognition(words, None, bool(wake_length), clear=leads and misfit <= most)


def _cost(meaning: Intent) -> float:
    if meaning.name == "digits":
        return DIGIT_COST * (len(meaning.value) - 1)
    return UNFINISHED_COST * (meaning.name == UNFINISHED)
