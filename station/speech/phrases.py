"""The phrase file: what the station listens for and says in one language."""

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import yaml

from station.assessment import ATTRIBUTES
from station.commands import COMMANDS
from station.errors import StationError
from station.shipped import CONFIG

MAX_BYTES = 200_000
NEVER_SPOKEN = ("delete", "amend")  # they destroy or alter a signed record
_SPOKEN_ARGUMENTS = ("case", "class", "number", "attributes", "objective")
_BRACES = re.compile(r"\{[^{}]*\}|[{}]")

Phrase = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=200)]
Synonyms = Annotated[list[Phrase], msgspec.Meta(min_length=1, max_length=20)]


class Phrases(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    synthesiser_voice: str
    vosk_model: Annotated[str, msgspec.Meta(pattern=r"^[\w.-]*$")] = ""
    wake_words: Synonyms
    commands: dict[str, Synonyms]
    not_commands: list[Phrase] = []
    answers: dict[Literal["yes", "no"], Synonyms]
    numbers: dict[Annotated[int, msgspec.Meta(ge=0, le=100)], Synonyms]
    conjunctions: list[Phrase] = msgspec.field(name="and", default=[])
    spelling: dict[str, Synonyms] = {}
    attributes: dict[str, Synonyms] = {}
    objectives: dict[str, Synonyms] = {}
    classes: dict[str, Synonyms] = {}
    signs: dict[str, Synonyms] = {}
    pronunciations: dict[str, Synonyms] = {}
    replies: dict[str, str] = {}

    def reply(self, name: str, **values: object) -> str:
        return self.replies[name].format(**values)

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
            f"There are no phrases for the language {language}; write {name} beside config.yaml"
        )
    english_path = CONFIG / "phrases/en.yaml"
    phrases = _read(paths[0])
    english = phrases if paths[0] == english_path else _read(english_path)
    if problem := _problem(phrases, english.replies):
        raise StationError(f"{paths[0]}: {problem}")
    return msgspec.structs.replace(phrases, replies=english.replies | phrases.replies)


class _Loader(yaml.CBaseLoader):
    """Every scalar stays text, so that yes, no, on and off are words. A repeated key is a mistake."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.YAMLError(f"{key.value} is given twice, on line {key.start_mark.line + 1}")
            seen.add(key.value)
        return mapping


def _read(path: Path) -> Phrases:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StationError(f"{path} is larger than {MAX_BYTES // 1000} kB")
        return msgspec.convert(yaml.load(path.read_bytes(), _Loader), Phrases, strict=False)
    except (OSError, yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise StationError(f"{path}: {' '.join(str(error).split())}") from error


def _problem(phrases: Phrases, english_replies: dict[str, str]) -> str | None:
    if missing := {*range(10)} - set(phrases.numbers) or {"yes", "no"} - set(phrases.answers):
        return f"there is no word for {min(map(str, missing))}"
    if unknown := set(phrases.attributes) - set(ATTRIBUTES):
        return f"{min(unknown)} is not one of the attributes {', '.join(ATTRIBUTES)}"
    meanings: dict[str, str] = {}
    for name, synonyms in phrases.commands.items():
        if name not in COMMANDS:
            return f"{name} is not a command"
        if name in NEVER_SPOKEN:
            return f"{name} changes signed records, so it cannot be spoken"
        command = COMMANDS[name]
        slot = f"{{{command.argument}}}"
        allowed: list[list[str]] = [[slot]] if command.argument in _SPOKEN_ARGUMENTS else []
        if command.optional or not command.argument:
            allowed.append([])
        for phrase in synonyms:
            if not allowed:
                return f"{name} takes free text, so it cannot be spoken"
            if _BRACES.findall(phrase) not in allowed or phrase.count(slot) != phrase.split().count(slot):
                return f'"{phrase}" must hold ' + (f"{slot} once, as a word" if allowed[0] else "no braces")
            if meanings.setdefault(" ".join(phrase.lower().split()), name) != name:
                return f'"{phrase}" is given to two commands'
    for name, reply in phrases.replies.items():
        if name not in english_replies:
            return f"{name} is not a reply"
        if unknown := set(_BRACES.findall(reply)) - set(_BRACES.findall(english_replies[name])):
            return f"the reply {name} cannot hold {min(unknown)}"
    return None
