"""Weighs Whisper's readings with pocketsphinx's, whose mistakes are of another kind.

Scores and misfits are those of `whisper_search.Reading`.
"""

from collections import defaultdict
from collections.abc import Sequence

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
WAKE_WORD_MISFIT = 2.0  # a wake word within this earns as much again for what follows it


def is_sure(readings: Sequence[Reading], grammar: Grammar, mode: Mode) -> bool:
    if not readings or readings[0].misfit > SURE_MISFIT:
        return False
    meaning = grammar.parse(readings[0].words, mode)
    near = (each for each in readings if each.score > readings[0].score - SURE_LEAD)
    return meaning != Intent(UNFINISHED) and all(grammar.parse(each.words, mode) == meaning for each in near)


def weigh(
    readings: Sequence[Reading],
    opinions: Sequence[Recognition],
    grammar: Grammar,
    mode: Mode,
    woken: bool,
    is_speech: bool,
) -> Recognition:
    """`woken` is whether Whisper clearly heard the wake word, and `is_speech` whether it heard any speech."""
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
        return Recognition((), UNCLEAR, woken)
    totals = {meaning: reading.score + votes[meaning] - _cost(meaning) for meaning, reading in best.items()}
    meaning, *rivals = sorted(totals, key=lambda each: -totals[each])
    words, misfit = best[meaning].words, best[meaning].misfit
    wake_length = grammar.wake_length(words)
    most, asks = ALONE_MISFIT + 0.5 * bool(votes[meaning]), ALONE_ASKS
    if meaning in undoubted and (woken or not wake_length):
        letters = len("".join(words[wake_length:]))
        most, asks = AGREED_MISFIT + AGREED_MISFIT_A_LETTER * letters + WAKE_WORD_MISFIT * woken, AGREED_ASKS
    elif all(opinion.doubt == OTHER_WORDS for opinion in opinions):
        most, asks = ALONE_MISFIT, 0
    # From mere noise Whisper copies its prompt, and with little misfit.
    imagined = not is_speech and not (votes[meaning] or (meaning.name == "digits" and opinions[0].words))
    if imagined or misfit > most + asks or (misfit > most and meaning.name == UNFINISHED):
        return Recognition((), UNCLEAR, woken)
    leads = meaning.name == "digits" or not rivals or totals[meaning] - totals[rivals[0]] > CLEAR_LEAD
    return Recognition(words, None, bool(wake_length), clear=leads and misfit <= most)


def _cost(meaning: Intent) -> float:
    if meaning.name == "digits":
        return DIGIT_COST * (len(meaning.value) - 1)
    return UNFINISHED_COST * (meaning.name == UNFINISHED)
