"""The items of a laboratory's structured report, from a YAML template that it may edit."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

import msgspec

from station import shipped
from station.errors import StationError
from station.handoff.settings import Code
from station.home import Home
from station.settings import read_yaml
from station.store.cases import Answer
from station.support.text import checked, class_key, spelt_as
from station.workflows.registry import declaration_of

MAX_ITEMS, MAX_ANSWER_LENGTH = 200, 2000


class Item(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    title: str
    choices: tuple[str, ...] = ()  # empty for free text
    code: Code | None = None

    def __post_init__(self) -> None:
        if not self.name.strip() or "=" in self.name:
            raise ValueError(f"an item's name is not empty and has no `=`, unlike {self.name[:40]!r}")


class Template(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str = "Microscopy"
    code: Code | None = None  # of the report as a whole
    items: Annotated[tuple[Item, ...], msgspec.Meta(max_length=MAX_ITEMS)] = ()
    loinc: dict[str, str] = {}  # by the key of a quantity or of a typed value

    def __post_init__(self) -> None:
        keys = [class_key(item.name) for item in self.items]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise ValueError(f"two items are named {twice}")


def template_paths(home: Home, workflow: str) -> tuple[Path, Path]:
    """Where the laboratory's own would be, and the shipped one. Either may be missing."""
    name = f"reports/{declaration_of(workflow).report or workflow}.yaml"
    return home.config_folder / name, shipped.CONFIG / name


def template_of(home: Home, workflow: str) -> Template:
    """The laboratory's own, or else the shipped one. An edit takes effect at once."""
    path = next((each for each in template_paths(home, workflow) if each.exists()), None)
    try:
        return _read(path, path.stat().st_ctime_ns, path.stat().st_size) if path else Template()
    except OSError as error:
        raise StationError(f"{path}: {error.strerror}") from None


@lru_cache(8)
def _read(path: Path, *_version: int) -> Template:
    """Every record needs it, and YAML is slow to parse."""
    try:
        return msgspec.convert(read_yaml(path) or {}, Template)
    except msgspec.ValidationError as error:
        raise StationError(f"{path}: {error}") from None


def items_of(home: Home, workflow: str) -> list[Item]:
    return list(template_of(home, workflow).items)


def answered(home: Home, workflow: str, name: str, text: str) -> Answer:
    """With an empty `text`, the answer is empty."""
    items = {item.name: item for item in items_of(home, workflow)}
    if not (item := items.get(spelt_as(name, items) or "")):
        raise StationError(f"the report has no item {name[:40]!r}: expected {', '.join(items) or 'none'}")
    value = checked(text, item.title, MAX_ANSWER_LENGTH) if text else ""
    if value and item.choices and not (value := spelt_as(value, item.choices) or ""):
        raise StationError(f"{item.title} is one of: {'; '.join(item.choices)}")
    return Answer(item.name, item.title, value)
