"""The `tissue` section of the configuration."""

from typing import Annotated, Literal

import msgspec

from station.workflows.declaration import WorkflowSettings

SCHEMES = {
    "WHO 2004/2022": ("PUNLMP", "low grade", "high grade"),
    "WHO 1973": ("grade 1", "grade 2", "grade 3"),
    "risk": ("low risk", "high risk"),
}


class TissueSettings(WorkflowSettings, frozen=True):
    method: Literal["default", "paper"] = "default"
    scheme: str = ""  # a key of SCHEMES or the laboratory's own name
    classes: tuple[str, ...] = ()  # mildest first; empty takes the scheme's, or else the library's
    minimum_nuclei: Annotated[int, msgspec.Meta(ge=1)] = 30
    enough_nuclei: Annotated[int, msgspec.Meta(ge=1)] = 600
    paper_features: Literal["search", "preset"] = "search"

    @property
    def known_classes(self) -> tuple[str, ...]:
        return self.classes or SCHEMES.get(self.scheme, ())
