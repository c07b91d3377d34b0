"""What a workflow says about itself. It is cheap to import, so any client may read it."""

from typing import Literal

import msgspec


class WorkflowSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The keys that every workflow's section of the configuration has."""

    method: str = "default"
    scheme: str = ""  # the laboratory's name for its classes
    classes: tuple[str, ...] = ()  # empty takes the library's

    @property
    def known_classes(self) -> tuple[str, ...]:
        """The classes that the configuration allows; empty where it allows any."""
        return self.classes


class ObjectType(msgspec.Struct, frozen=True):
    """A kind of nucleus or cell that the workflow can name without a library."""

    name: str
    key: str  # the character that gives it to the cells selected in a gallery
    colour: str  # as "#rrggbb"


class Mark(msgspec.Struct, frozen=True):
    """A finding that counts only where a person has said yes to it. A column of this name ranks it."""

    name: str
    plural: str


class Input(msgspec.Struct, frozen=True):
    """A number about the case that a person may type in."""

    name: str
    title: str
    unit: str
    least: float
    most: float


class Declaration(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # also its folder, and its section of the configuration
    settings: type[WorkflowSettings]
    methods: tuple[str, ...] = ("default",)
    noun: tuple[str, str]  # ("nucleus", "nuclei")
    object_types: tuple[ObjectType, ...] = ()  # in the order of display; with none, nothing is reclassified
    attributes: tuple[str, ...] = ()  # what similar objects can be searched by
    quantities: tuple[str, ...] = ()  # the keys of `Assessment.quantities` that every table has a column for
    marks: tuple[Mark, ...] = ()
    inputs: tuple[Input, ...] = ()
    rectangle: Literal["confines", "adds"] = "confines"  # a drawn one limits the field, or points out a cell
    library_of_objects: bool = False  # whether single objects can be confirmed into the library
    slide_mpp: float = 0.5  # µm per pixel at which a whole-slide file is read
    simulated_settings: str = "{}"  # its section of the configuration, in YAML, for its drawn slides
    report: str = ""  # the shipped template of its structured report, in config/reports

    @property
    def type_names(self) -> list[str]:
        return [each.name for each in self.object_types]
