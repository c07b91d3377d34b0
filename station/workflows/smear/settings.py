"""The `smear` section of the configuration."""

from typing import Annotated, Literal

import msgspec

from station.workflows.declaration import WorkflowSettings


class SmearSettings(WorkflowSettings, frozen=True):
    method: Literal["default", "paper"] = "default"
    scheme: str = ""  # the laboratory's name for its classes
    classes: tuple[str, ...] = ()  # empty takes the library's
    library: Literal["auto", "cells", "patients"] = "auto"  # what a reference's label describes
    enough_cells: Annotated[int, msgspec.Meta(ge=1)] = 100
    colour_resolution: Annotated[float, msgspec.Meta(gt=0)] = 4.0  # the paper's search radius h
    spatial_resolution: Annotated[float, msgspec.Meta(gt=0)] = 1.0  # scales the paper's smallest region
