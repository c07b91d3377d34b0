"""The phrase file: what the station listens for and says in one language."""

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from station.bus.commands import COMMANDS
from station.errors import StationError
from station.settings import read_yaml
from station.shipped import CONFIG
from station.workflows.registry import DECLARATIONS

NEVER_SPOKEN = ("delete", "amend")  # they destroy or alter a signed record
_SPOKEN_ARGUMENTS = ("case", "class", "number", "attributes", "objective")
TEXT = "{text}"  # stands for dictated words
# The free text that can be spoken after all.
_TEXT_SLOTS = {"dictate": TEXT, "next_marked": "{mark}", "mark": "{mark}", "unmark": "{mark}"}
_BRACES = re.compile(r"\{[^{}]*\}|[{}]")

Phrase = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=200)]
Synonyms = Annotated[list[Phrase], msgspec.Meta(min_length=1, max_length=20)]
FewSynonyms = Annotated[list[Phrase], msgspec.Meta(min_length=1, max_length=3)]  # for words that combine


class Phrases(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    synthesiser_voice: str
    vosk_model: Annotated[str, msgspec.Meta(pattern=r"^[\w.-]*$")] = ""
    wake_words: FewSynonyms
    commands: dict[str, Synonyms]
    not_commands: list[Phrase] = []
    review_ends: list[Phrase] = []
    answers: dict[Literal["yes", "no"], Synonyms]
    numbers: dict[Annotated[int, msgspec.Meta(ge=0, le=100)], FewSynonyms]
    conjunctions: Annotated[list[Phrase], msgspec.Meta(max_length=3)] = msgspec.field(name="and", default=[])
    spelling: dict[str, Synonyms] = {}
    attributes: dict[str, FewSynonyms] = {}
    objectives: dict[int, Synonyms] = {}
    classes: dict[str, Synonyms] = {}
    usual_classes: list[Phrase] = []
    signs: dict[str, Synonyms] = {}
    units: dict[str, str] = {}
    homophones: dict[str, Synonyms] = {}
    pronunciations: dict[str, Synonyms] = {}
    nouns: dict[str, tuple[Phrase, Phrase]] = {}
    replies: dict[str, str] = {}

    def reply(self, name: str, **values: object) -> str:
        return self.replies[name].format(**values)

    def aloud(self, text: str) -> str:
        """With the signs of units in words."""
        for sign in sorted(self.units, key=len, reverse=True):
            text = text.replace(sign, f" {self.units[sign]}")
        return " ".join(text.split())

    def spell(self, case: str) -> str:
        """A case id, a character at a time, so that no two ids sound alike."""
        names = {str(digit): self.numbers[digit] for digit in range(10)} | self.spelling
        return " ".join(names.get(character.upper(), [character])[0] for character in case)


def load_phrases(language: str, config_folder: Path | None = None) -> Phrases:
    """The laboratory's own file, or else the shipped one. Replies that it leaves out are in English."""
    name = f"phrases/{language}.yaml"
    paths = [folder / name for folder in (config_folder, CONFIG) if folder and (folder / name).exists()]
    if not paths:
        raise StationError(
            f"there are no phrases for the language {language}; write {name} beside config.yaml"
        )
    english_path = CONFIG / "phrases/en.yaml"
    phrases = _read(paths[0])
    english = phrases if paths[0] == english_path else _read(english_path)
    if problem := _problem(phrases, english.replies):
        raise StationError(f"{paths[0]}: {problem}")
    return msgspec.structs.replace(
        phrases, units=english.units | phrases.units, replies=english.replies | phrases.replies
    )


def _read(path: Path) -> Phrases:
    try:
        return msgspec.convert(read_yaml(path), Phrases, strict=False)
    except OSError as error:
        raise StationError(f"{path}: {error.strerror}") from None
    except msgspec.ValidationError as error:
        raise StationError(f"{path}: {error}") from None


def _problem(phrases: Phrases, english_replies: dict[str, str]) -> str | None:
    if missing := {*range(10)} - set(phrases.numbers) or {"yes", "no"} - set(phrases.answers):
        return f"there is no word for {min(map(str, missing))}"
    attributes = {name for declaration in DECLARATIONS.values() for name in declaration.attributes}
    if unknown := set(phrases.attributes) - attributes:
        return f"{min(unknown)} is not one of the attributes {', '.join(sorted(attributes))}"
    meanings: dict[str, str] = {}
    for name, synonyms in phrases.commands.items():
        if name not in COMMANDS:
            return f"{name} is not a command"
        if name in NEVER_SPOKEN:
            return f"{name} changes signed records, so it cannot be spoken"
        command = COMMANDS[name]
        slot = _TEXT_SLOTS.get(name, f"{{{command.argument}}}")
        spoken = name in _TEXT_SLOTS or command.argument in _SPOKEN_ARGUMENTS
        allowed: list[list[str]] = [[slot]] if spoken else []
        if command.optional or not command.argument:
            allowed.append([])
        for phrase in synonyms:
            if not allowed:
                return f"{name} takes free text, so it cannot be spoken"
            if _BRACES.findall(phrase) not in allowed or phrase.count(slot) != phrase.split().count(slot):
                return f'"{phrase}" must hold ' + (f"{slot} once, as a word" if allowed[0] else "no braces")
            if slot == TEXT and not phrase.endswith(f" {TEXT}"):
                return f'"{phrase}" must end in {TEXT}, after a word'
            if meanings.setdefault(" ".join(phrase.lower().split()), name) != name:
                return f'"{phrase}" is given to two commands'
    for name, reply in phrases.replies.items():
        if name not in english_replies and name not in COMMANDS:
            return f"{name} is not a reply"
        if unknown := set(_BRACES.findall(reply)) - set(
            _BRACES.findall(english_replies.get(name, "{value}"))
        ):
            return f"the reply {name} cannot hold {min(unknown)}"
    return None
