"""The workflows by name.

Each is a folder here with `declaration.DECLARATION`, `workflow.build` and `simulated_slide.build`.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from station.errors import StationError
from station.workflows.declaration import Declaration

if TYPE_CHECKING:
    from station.cameras.protocol import Slide
    from station.settings import Settings
    from station.workflows.protocol import Workflow

DEFAULT = "tissue"
_FOLDERS = (path.parent.name for path in Path(__file__).parent.glob("*/declaration.py"))
NAMES = tuple(sorted(_FOLDERS, key=lambda name: (name != DEFAULT, name)))
DECLARATIONS: dict[str, Declaration] = {
    name: import_module(f"station.workflows.{name}.declaration").DECLARATION for name in NAMES
}


def check_name(name: str) -> str:
    if name not in NAMES:
        raise StationError(f"unknown workflow {name!r}: expected {' or '.join(NAMES)}")
    return name


def declaration_of(name: str) -> Declaration:
    return DECLARATIONS[check_name(name)]


def build_workflow(name: str, settings: "Settings", method: str | None = None) -> "Workflow":
    own, methods = settings.of(name), declaration_of(name).methods
    if method is not None:
        own = msgspec.structs.replace(own, method=method)
    if own.method not in methods:
        raise StationError(f"unknown method {own.method!r}: expected {' or '.join(methods)}")
    return import_module(f"station.workflows.{name}.workflow").build(own)


def build_slide(name: str, label: str | None = None, seed: int = 0) -> "Slide":
    """A drawn slide of class `label`, or of the workflow's showiest class."""
    return import_module(f"station.workflows.{check_name(name)}.simulated_slide").build(label, seed)
