"""The finite set of sentences that mean something: as a word graph to listen for, and as a parser."""

import itertools
from collections.abc import Callable, Iterable
from typing import Literal

import msgspec

from station.bus.commands import COMMANDS
from station.speech.phrases import TEXT, Phrases
from station.speech.vocabulary import Terms, Words, slots, words_of

# Commands after the wake word are always heard. Without it, "answer" adds yes, no and digits, "pedal" adds
# every command, and "review" adds yes, no and those of IN_REVIEW.
Mode = Literal["command", "answer", "pedal", "review"]
IN_REVIEW = (
    *("next_doubtful", "next_marked", "next", "accept", "reclassify", "exclude"),
    *("undo", "measurements", "repeat"),
)
UNFINISHED = "unfinished"  # the wake word alone, or a phrase that stops short of its argument
NO_COMMAND = "no_command"
START, END = 0, 1


class Intent(msgspec.Struct, frozen=True):
    name: str  # a command, "yes", "no", "digits", "done", UNFINISHED or NO_COMMAND
    value: str = ""  # for NO_COMMAND, why it is refused, if there is more to say


class Arc(msgspec.Struct, frozen=True):
    source: int
    target: int
    word: str | None  # None consumes nothing


class Grammar:
    def __init__(self, phrases: Phrases, terms: Terms) -> None:
        self.phrases, self.terms = phrases, terms
        self.slots = slots(phrases, terms)
        self.wake_words = [words_of(phrase) for phrase in phrases.wake_words]
        self.commands = {
            _template(phrase, name): name
            for name, synonyms in phrases.commands.items()
            for phrase in synonyms
        }
        stems = {
            words[:-1]: name if words[-1] == TEXT else UNFINISHED  # a note may begin after a pause
            for words, name in self.commands.items()
            if words[1:] and words[-1] in ("{case}", "{class}", "{type}", TEXT)
        }
        endings = dict.fromkeys(map(words_of, phrases.review_ends), "done")
        bare = (
            dict.fromkeys(map(words_of, phrases.not_commands), NO_COMMAND) | stems | endings | self.commands
        )
        after_waking = {(): UNFINISHED} | bare
        woken = {wake + words: name for wake in self.wake_words for words, name in after_waking.items()}
        answers = {
            words_of(phrase): name for name, synonyms in phrases.answers.items() for phrase in synonyms
        }
        reviewing = {words: name for words, name in self.commands.items() if name in IN_REVIEW}
        self._templates: dict[Mode, dict[Words, str]] = {
            "command": woken,
            "answer": woken | {("{digits}",): "digits"} | answers,
            "pedal": woken | bare,
            "review": woken | reviewing | endings | answers,
        }

    def parse(self, words: Words, mode: Mode) -> Intent | None:
        templates = self._templates[mode]
        if words in templates:
            return Intent(templates[words])
        for template, name in templates.items():
            for at, token in enumerate(template):
                if token in self.slots and words[:at] == template[:at]:
                    end = len(words) - len(template[at + 1 :])
                    if words[end:] == template[at + 1 :] and (
                        value := self.slots[token].value(words[at:end])
                    ):
                        if token == "{objective}" and value not in self.terms.objectives:
                            return Intent(NO_COMMAND, self.phrases.reply("no_objective", value=value))
                        return Intent(name, value)
        return None

    @staticmethod
    def may_go_on(intent: Intent) -> bool:
        """People say a case id in groups, with pauses between."""
        return intent.name in COMMANDS and COMMANDS[intent.name].argument == "case"

    def wake_length(self, words: Words) -> int:
        """How many of the first words are a wake word."""
        return max(len(wake) * (words[: len(wake)] == wake) for wake in self.wake_words)

    def words(self) -> set[str]:
        forms = itertools.chain(*self._templates.values(), *(slot.forms for slot in self.slots.values()))
        return {word for form in forms for word in form} - {*self.slots, TEXT}

    def unsayable(self, knows: Callable[[str], bool]) -> list[str]:
        """The commands and names for which the recogniser `knows` no phrase."""
        named = (self.slots[token].forms for token in ("{class}", "{type}", "{mark}", "{objective}"))
        sayable = {
            name
            for forms in (self._templates["command"], *named)
            for words, name in forms.items()
            if all(word in self.slots or word == TEXT or knows(word) for word in words)
        }
        terms = self.terms
        names = (*self.phrases.commands, *terms.classes, *terms.types, *terms.marks, *terms.objectives)
        return [name for name in dict.fromkeys(names) if name not in sayable]

    def graph(self, mode: Mode, knows: Callable[[str], bool]) -> list[Arc]:
        """Every sentence whose words the recogniser `knows` is a path from START to END."""
        states = itertools.count(END + 1)
        sayable = {
            token: [form for form in slot.forms if all(map(knows, form))]
            for token, slot in self.slots.items()
        }
        templates = [
            template
            for template in self._templates[mode]
            if all(sayable[token] if token in sayable else knows(token) for token in template)
        ]
        arcs = []
        for arc in _arcs(templates, START, END, states):
            if arc.word not in sayable:
                arcs.append(arc)
            elif not self.slots[arc.word].repeats:
                arcs += _arcs(sayable[arc.word], arc.source, arc.target, states)
            else:
                again = next(states)
                arcs += _arcs(sayable[arc.word], arc.source, again, states)
                arcs += _arcs(sayable[arc.word], again, again, states)
                arcs.append(Arc(again, arc.target, None))
        return arcs


def graph_of(sentences: Iterable[Words]) -> list[Arc]:
    return _arcs(sentences, START, END, itertools.count(END + 1))


def _template(phrase: str, command: str) -> Words:
    """For a command that acts on a cell, a class is one that cells can have."""
    return words_of(phrase.replace("{class}", "{type}") if COMMANDS[command].target == "object" else phrase)


def _arcs(sentences: Iterable[Words], source: int, target: int, states: "itertools.count[int]") -> list[Arc]:
    """Paths from `source` to `target` that share their beginnings and their endings."""
    arcs: list[Arc] = []
    known: dict[frozenset[Words], int] = {frozenset({()}): target}

    def branch(state: int, rests: Iterable[Words]) -> None:
        following: dict[str, set[Words]] = {}
        for rest in sorted(rests):
            if rest:
                following.setdefault(rest[0], set()).add(rest[1:])
            else:
                arcs.append(Arc(state, target, None))
        for word, tails in following.items():
            key = frozenset(tails)
            if key not in known:
                known[key] = next(states)
                branch(known[key], key)
            arcs.append(Arc(state, known[key], word))

    branch(source, sentences)
    return arcs
