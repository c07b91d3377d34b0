"""The likeliest sentences of a grammar, given Whisper's opinion of each next token."""

from collections.abc import Iterator

import msgspec
import numpy as np

from station.speech.grammar import START
from station.speech.phrases import TEXT
from station.speech.vocabulary import Words
from station.speech.whisper_network import Line, TokenTree
from station.speech.whisper_tokens import Place, Spellings, Tokens

WIDTH = 4  # readings that advance in one step
MOST_STEPS = 60
WIDEST_LEAD = 4.5  # a rival that is further behind is not followed


class Reading(msgspec.Struct):
    """Scores are natural logarithms."""

    words: Words = ()
    score: float = 0.0  # the probability of all the ways to write it
    misfit: float = 0.0  # how far its tokens fell, in all, below those that Whisper would have chosen freely
    line: Line = ()  # the likeliest way
    place: Place | None = (START, "")  # None once the sentence is whole
    punctuated: bool = True  # so that no more punctuation may follow


def search(
    tree: TokenTree, spellings: Spellings, tokens: Tokens, most_misfit: float, first_only: bool = False
) -> list[Reading]:
    """Whole sentences, best first. With `first_only`, it looks for no rivals."""
    waiting: dict[tuple[Words, Place | None, bool], Reading] = {}
    whole: dict[tuple[Words, Place | None, bool], Reading] = {}
    chosen, widest_lead = [Reading()], 1.0 if first_only else WIDEST_LEAD
    for _ in range(MOST_STEPS):
        lines, leader = [each.line for each in chosen], chosen[0]
        if (
            not (first_only or leader.punctuated)
            and leader.place
            and spellings.steps(leader.place).may_end
            and not tree.knows(leader.line)
        ):
            lines.append((*leader.line, tokens.full_stop))  # it will be wanted next
        for reading, scores in zip(chosen, tree.scores(lines), strict=False):
            for longer in _continue(reading, scores, spellings, tokens, most_misfit):
                kept, key = (
                    waiting if longer.place else whole,
                    (longer.words, longer.place, longer.punctuated),
                )
                kept[key] = _merge(kept.get(key), longer)
        ranked = sorted(waiting, key=lambda key: -waiting[key].score)[:WIDTH]
        best = max((each.score for each in (*whole.values(), *waiting.values())), default=0)
        if not (chosen := [waiting.pop(key) for key in ranked if waiting[key].score > best - widest_lead]):
            break
    return sorted(whole.values(), key=lambda each: -each.score)


def _continue(
    reading: Reading, scores: np.ndarray, spellings: Spellings, tokens: Tokens, most_misfit: float
) -> Iterator[Reading]:
    """Each reading that is one token longer."""
    assert reading.place
    steps, free = spellings.steps(reading.place), float(scores[: tokens.end + 1].max())
    ways: list[tuple[np.ndarray, Place | None, Words, bool]] = []
    if steps.may_end:
        # With a short window Whisper often begins again in place of ending.
        again = reading.line[:1] * reading.punctuated
        ways.append((np.array([tokens.end, *again]), None, (), True))
    if steps.may_dictate:
        ways.append((tokens.word_beginnings, None, (TEXT,), True))
    if not reading.punctuated:
        ways.append((tokens.punctuation, reading.place, (), True))
    if len(steps.tokens):
        bests, groups = np.maximum.reduceat(scores[steps.tokens], steps.starts), [*steps.starts, None]
        for n in np.flatnonzero(bests > free + reading.misfit - most_misfit - 1):
            ways.append((steps.tokens[groups[n] : groups[n + 1]], steps.places[n], steps.words[n], False))
    for choices, place, words, punctuated in ways:
        odds = np.exp(scores[choices])
        score = float(np.log(odds.sum() + 1e-30))
        if (misfit := reading.misfit + max(free - score, 0)) < most_misfit:
            line = (*reading.line, int(choices[odds.argmax()]))
            yield Reading(reading.words + words, reading.score + score, misfit, line, place, punctuated)


def _merge(one: Reading | None, other: Reading) -> Reading:
    """Two ways to write the same words: the likelier goes on, with the probability of both."""
    if one is None:
        return other
    best, score = max(one, other, key=lambda each: each.score), float(np.logaddexp(one.score, other.score))
    return msgspec.structs.replace(best, score=score, misfit=max(best.misfit - (score - best.score), 0))
