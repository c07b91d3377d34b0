"""What a page may ask for: commands, and the queries of its other requests."""

import time
from typing import Annotated

import msgspec

from station.bus.messages import Request
from station.errors import StationError

Number = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
Coordinate = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]


class Order(msgspec.Struct, forbid_unknown_fields=True):
    """The part of a `Request` that a page may fill in."""

    name: str
    case: str | None = None
    value: str | None = None
    field: Number | None = None
    object: Number | None = None
    objects: list[tuple[Number, Number]] = []
    confirmed: bool = False
    revision: Number | None = None
    override: bool = False
    step: Number | None = None
    new_class: bool = False
    reason: str | None = None
    patient: str | None = None
    workflow: str | None = None
    user: str = ""  # the signer

    def request(self) -> Request:
        if self.name == "sign" and self.revision is None:
            raise StationError("a signature must name the revision that was on screen")
        if self.name in ("undo", "redo") and self.step is None:
            raise StationError(f"there is nothing to {self.name}")
        if self.user and self.name not in ("sign", "amend"):
            raise StationError("only a signature or an amendment takes a name")
        return Request(**msgspec.structs.asdict(self), moment=time.monotonic())


class Place(msgspec.Struct):
    """A picture, or a part of one."""

    field: Number  # or a reference's picture
    reference: bool = False
    object: Number | None = None
    level: Number = 0
    column: Number = 0
    row: Number = 0


class MapTile(msgspec.Struct):
    map: Number
    left: Coordinate
    top: Coordinate
    pitch: Annotated[float, msgspec.Meta(ge=1e-3, le=1e6)]


class Crops(msgspec.Struct):
    field: Number
    objects: Annotated[list[Number], msgspec.Meta(max_length=200)]
    side: Annotated[float, msgspec.Meta(gt=0, le=100_000)]


class Waiting(msgspec.Struct):
    number: Number


class Search(msgspec.Struct):
    text: str = ""
    unsigned: bool = False
    before: Number | None = None
