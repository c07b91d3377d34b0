"""The `smear` section of the configuration."""

from typing import Annotated, Literal

import msgspec

from station.support.text import class_key
from station.workflows.declaration import WorkflowSettings
from station.workflows.smear.roles import CHOICES

Count = Annotated[int, msgspec.Meta(ge=1)]
Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]
Intervals = dict[str, tuple[float, float]]
# For adults: per cent from ARUP Laboratories, and 10⁹/L from Oxford (Front Pharmacol, 2020).
_PERCENT: Intervals = {
    "neutrophil": (45, 79),
    "lymphocyte": (16, 47),
    "monocyte": (0, 9),
    "eosinophil": (0, 6),
    "basophil": (0, 2),
}
_ABSOLUTE: Intervals = {
    "wbc": (4, 11),
    "neutrophil": (2, 7),
    "lymphocyte": (1, 3),
    "monocyte": (0.2, 1),
    "eosinophil": (0.02, 0.5),
    "basophil": (0.02, 0.1),
}


class Thresholds(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A flag is raised from these values up."""

    blasts: Count = 1
    immature_percent: Percent = 1
    nrbc_per_100_wbc: Percent = 1
    abnormal_lymphoid_percent: Percent = 5
    unidentified_percent: Percent = 10


class SmearSettings(WorkflowSettings, frozen=True):
    method: Literal["default", "paper"] = "default"
    scheme: str = ""  # the laboratory's name for its classes
    classes: tuple[str, ...] = ()  # empty takes the library's
    library: Literal["auto", "cells", "patients"] = "auto"  # what a reference's label describes
    enough_cells: Count = 100  # white cells: with fewer, the count is flagged as short
    roles: dict[str, str] = msgspec.field(default_factory=dict)  # of the laboratory's own classes
    flags: Thresholds = Thresholds()
    wbc_includes_nrbc: bool = True  # False where the analyser has corrected its count already
    correct_wbc_from_nrbc: Percent = 5  # per 100 white cells
    intervals_percent: Intervals = msgspec.field(default_factory=_PERCENT.copy)
    intervals_absolute: Intervals = msgspec.field(default_factory=_ABSOLUTE.copy)
    colour_resolution: Annotated[float, msgspec.Meta(gt=0)] = 4.0  # the paper's search radius h
    spatial_resolution: Annotated[float, msgspec.Meta(gt=0)] = 1.0  # scales the paper's smallest region

    def __hash__(self) -> int:
        """Workers keep one workflow for each distinct settings, and dictionaries have no hash."""
        return hash((self.method, self.library))

    def __post_init__(self) -> None:
        for name, role in self.roles.items():
            if class_key(role) not in CHOICES:
                raise ValueError(
                    f"the role of {name!r} is {role!r}: expected white cell, NRBC, not counted, "
                    "or a type such as blast"
                )
        for name, (low, high) in (*self.intervals_percent.items(), *self.intervals_absolute.items()):
            if not 0 <= low <= high:
                raise ValueError(f"the interval of {name!r} must run upwards from 0 or more, as in [2, 7]")
