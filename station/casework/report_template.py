"""The items of a laboratory's structured report, from a YAML template that it may edit."""

import msgspec

from station import shipped
from station.errors import StationError
from station.home import Home
from station.settings import read_yaml
from station.store.cases import Answer
from station.support.text import checked, spelt_as
from station.workflows.registry import declaration_of


class Item(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    title: str
    choices: tuple[str, ...] = ()  # empty for free text


def items_of(home: Home, workflow: str) -> list[Item]:
    """The laboratory's own template, or else the shipped one."""
    name = f"reports/{declaration_of(workflow).report}.yaml"
    path = next(
        (each / name for each in (home.config_folder, shipped.CONFIG) if (each / name).exists()), None
    )
    try:
        return msgspec.convert(read_yaml(path), list[Item]) if path else []
    except msgspec.ValidationError as error:
        raise StationError(f"{path}: {error}") from None


def answered(home: Home, workflow: str, name: str, text: str) -> Answer:
    """With an empty `text`, the answer is empty."""
    items = {item.name: item for item in items_of(home, workflow)}
    if not (item := items.get(spelt_as(name, items) or "")):
        raise StationError(f"the report has no item {name[:40]!r}: expected {', '.join(items) or 'none'}")
    value = checked(text, item.title, 2000) if text else ""
    if value and item.choices and not (value := spelt_as(value, item.choices) or ""):
        raise StationError(f"{item.title} is one of: {', '.join(item.choices)}")
    return Answer(item.name, item.title, value)
