"""The workflows by name. Each is a folder with `settings`, `workflow.build` and `slide.build`."""

from importlib import import_module
from typing import TYPE_CHECKING

import msgspec

from station.errors import StationError

if TYPE_CHECKING:
    from station.cameras.protocol import Slide
    from station.settings import Settings
    from station.workflows.protocol import Workflow

NAMES = ("tissue", "smear")
METHODS = ("default", "paper")


def check_name(name: str) -> str:
    if name not in NAMES:
        raise StationError(f"unknown workflow {name!r}: expected {' or '.join(NAMES)}")
    return name


def build_workflow(name: str, settings: "Settings", method: str | None = None) -> "Workflow":
    own = getattr(settings, check_name(name))
    if method is not None:
        if method not in METHODS:
            raise StationError(f"unknown method {method!r}: expected {' or '.join(METHODS)}")
        own = msgspec.structs.replace(own, method=method)
    return import_module(f"station.workflows.{name}.workflow").build(own)


def build_slide(name: str, label: str | None = None, seed: int = 0) -> "Slide":
    """A drawn slide of class `label`, or of the workflow's showiest class."""
    return import_module(f"station.workflows.{check_name(name)}.simulated_slide").build(label, seed)
