"""Whisper copies the words and the style of the text before the sound, so it is given the grammar's."""

from collections.abc import Iterable

from station.speech.grammar import IN_REVIEW, Grammar, Mode
from station.speech.vocabulary import words_of

MOST_NAMES = 24  # of each kind; a longer prompt is slower
# These show the form of a command. Whisper takes what it cannot make out for one, so neither means anything.
_EXAMPLES = ("hello again", "page seven")
_UNPROMPTED = ("dictate",)  # a prompted word is heard more readily, and any words may follow this one


def prompt_for(grammar: Grammar, mode: Mode) -> str:
    phrases, terms = grammar.phrases, grammar.terms
    answers = [synonyms[0] for synonyms in phrases.answers.values()]
    if mode == "answer":
        return _listed([*(phrases.numbers[digit][0] for digit in range(10)), *answers])
    names = [*terms.marks, *terms.types[:MOST_NAMES]]
    if mode == "review":
        return _listed([*_openings(grammar, IN_REVIEW), *answers, *names])
    names += (terms.classes or phrases.usual_classes)[:MOST_NAMES]
    listed = _listed([*_openings(grammar, phrases.commands), *names])
    return listed + "".join(f"{woken(grammar)} {example}." for example in _EXAMPLES)


def woken(grammar: Grammar) -> str:
    return f" {' '.join(grammar.wake_words[0]).capitalize()},"


def _openings(grammar: Grammar, commands: Iterable[str]) -> list[str]:
    """The commands' phrases up to any argument, without those that add no long word."""
    openings, known = [], set[str]()
    for name in commands:
        for order, phrase in enumerate(grammar.phrases.commands.get(name, []) * (name not in _UNPROMPTED)):
            words = words_of(phrase.partition("{")[0])
            if any(word not in known and len(word) > (6 if order else 3) for word in words):
                openings.append(" ".join(words))
                known.update(words)
    return openings


def _listed(items: list[str]) -> str:
    return f" {', '.join(dict.fromkeys(items))}."
