"""The ways to say each kind of argument: numbers, case ids, attributes, objectives and names."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from station.speech.phrases import Phrases
from station.support.text import class_key, tidy

Words = tuple[str, ...]
MAX_FORMS_OF_A_NAME = 16
_ROMAN = {"I": 1, "II": 2, "III": 3, "IV": 4, "V": 5}
# A run of digits, a capitalised word, a run of capitals, any other run of letters, or a sign.
_PIECES = re.compile(r"\d+|[A-Z](?![A-Z])[^\W\d_A-Z]{2,}|[A-Z]+(?![a-z]{2})|[^\W\d_A-Z]+|\S")


class Terms(msgspec.Struct, frozen=True):
    """The names that the workflow, the library and the configuration give to things."""

    classes: tuple[str, ...] = ()  # of a case
    types: tuple[str, ...] = ()  # of a cell or nucleus
    attributes: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    objectives: tuple[str, ...] = ()


class Slot(msgspec.Struct, frozen=True):
    forms: dict[Words, str]  # spoken words: value
    repeats: bool = False  # whether several may follow each other, as the characters of an id do

    def value(self, words: Words) -> str | None:
        if not self.repeats:
            return self.forms.get(words)
        values = []
        while words:
            length = next((n for n in range(len(words), 0, -1) if words[:n] in self.forms), 0)
            if not length:
                return None
            values.append(self.forms[words[:length]])
            words = words[length:]
        return "".join(values) or None


def words_of(phrase: str) -> Words:
    return tuple(tidy(phrase).lower().split())


def slots(phrases: Phrases, terms: Terms) -> dict[str, Slot]:
    """By the name that stands for each in a phrase."""
    digits = _forms({digit: phrases.numbers[digit] for digit in range(10)})
    numbers = number_forms(phrases)
    by_digit = {
        sum(spoken, ()): "".join(digits[digit] for digit in spoken)
        for length in (2, 3)
        for spoken in itertools.product(digits, repeat=length)
        if digits[spoken[0]] != "0"
    }

    def named(names: Sequence[str], synonyms: Mapping[str, list[str]] = phrases.classes) -> dict[Words, str]:
        return _name_forms(names, synonyms, phrases, numbers)

    # Every magnification is listened for, so that one which is not fitted is not taken for its neighbour.
    magnifications = {form: value for form, value in numbers.items() if 0 < int(value) <= 100}
    return {
        "{digits}": Slot(digits, repeats=True),
        "{case}": Slot(digits | _forms(phrases.spelling), repeats=True),
        "{number}": Slot(by_digit | {form: value for form, value in numbers.items() if value != "0"}),
        "{attributes}": Slot(_combined(named(terms.attributes, phrases.attributes), phrases)),
        "{objective}": Slot(
            magnifications | named(terms.objectives, _magnifications(terms, phrases, numbers))
        ),
        "{class}": Slot(named(terms.classes or phrases.usual_classes)),
        "{type}": Slot(named(terms.types)),
        "{mark}": Slot(named(terms.marks)),
    }


def _magnifications(terms: Terms, phrases: Phrases, numbers: dict[Words, str]) -> dict[str, list[str]]:
    """An objective such as "100x oil" can also be called by its number alone."""
    synonyms = {}
    for name in terms.objectives:
        number = re.findall(r"\d+(?:\.\d+)?|$", name)[0]
        forms = [" ".join(form) for form in _name_forms([number], {}, phrases, numbers)]
        synonyms[name] = forms + (phrases.objectives.get(int(number), []) if number.isdecimal() else [])
    return synonyms


def _forms(synonyms: Mapping[Any, Iterable[str]]) -> dict[Words, str]:
    return {words_of(phrase): str(value) for value, phrases in synonyms.items() for phrase in phrases}


def _combined(single: dict[Words, str], phrases: Phrases) -> dict[Words, str]:
    """One attribute, or several as in "shape, texture and area"."""
    forms = dict(single)
    for count, link in itertools.product((2, 3), map(words_of, phrases.conjunctions)):
        for chosen in itertools.permutations(single, count):
            if len(set(names := [single[form] for form in chosen])) == count:
                forms[sum(chosen[:-1], ()) + link + chosen[-1]] = ",".join(names)
    return forms


def number_forms(phrases: Phrases) -> dict[Words, str]:
    """0 to 999, as far as the phrase file has the parts."""
    named = {words_of(phrase): value for value, synonyms in phrases.numbers.items() for phrase in synonyms}
    units = {form: value for form, value in named.items() if 0 < value < 10}
    small = {form: value for form, value in named.items() if 0 < value < 100}
    for tens, value in named.items():
        if value in range(20, 100, 10):
            small |= {tens + form: value + unit for form, unit in units.items()}
    large = {}
    for hundred in map(words_of, phrases.numbers.get(100, [])):
        for unit_form, unit in units.items():
            large[unit_form + hundred] = 100 * unit
            for link in [(), *map(words_of, phrases.conjunctions)]:
                large |= {
                    unit_form + hundred + link + form: 100 * unit + rest for form, rest in small.items()
                }
    return {form: str(value) for form, value in (large | small | named).items()}


def _name_forms(
    names: Sequence[str], synonyms: Mapping[str, list[str]], phrases: Phrases, numbers: dict[Words, str]
) -> dict[Words, str]:
    """A form that two names share means neither. A name as it is written outranks another's synonym."""
    synonyms = {class_key(name): forms for name, forms in synonyms.items()}
    written: dict[Words, set[str]] = {}
    further: dict[Words, set[str]] = {}
    for name in names:
        pieces = [ways for piece in _PIECES.findall(name) if (ways := _piece_forms(piece, phrases, numbers))]
        for parts in itertools.islice(itertools.product(*pieces), MAX_FORMS_OF_A_NAME):
            written.setdefault(sum(parts, ()), set()).add(name)
        for phrase in synonyms.get(class_key(name), []):
            further.setdefault(words_of(phrase), set()).add(name)
    return {form: min(meant) for form, meant in (further | written).items() if form and len(meant) == 1}


def _piece_forms(piece: str, phrases: Phrases, numbers: dict[Words, str]) -> list[Words]:
    if piece.isdecimal():
        by_digit = sum((words_of(phrases.numbers[int(digit)][0]) for digit in piece), ())
        return list(dict.fromkeys([*(form for form, value in numbers.items() if value == piece), by_digit]))
    if not piece.isalpha():
        return [words_of(phrase) for phrase in phrases.signs.get(piece, [])]
    if piece in _ROMAN:
        number = _piece_forms(str(_ROMAN[piece]), phrases, numbers)
        return [*number, (piece.lower(),)] if len(piece) == 1 else number
    word, letters = piece.lower(), tuple(piece.lower())
    if not piece.isascii():
        return [(word,)]
    if not set(word) & set("aeiouy"):
        return [letters]
    is_abbreviation = len(word) == 2 or (piece.isupper() and len(word) <= 6)
    return [(word,), letters] if is_abbreviation and len(word) > 1 else [(word,)]
