"""The dashboard's part of the configuration."""

from typing import Annotated, Literal

import msgspec

# One character, or a key's name in Textual's spelling; empty for no pedal.
PEDAL_KEY = r"^(.?|((ctrl|alt|shift)\+)*(f\d\d?|page(up|down)|home|end|insert|delete|up|down|left|right|\w))$"
PedalKey = Annotated[str, msgspec.Meta(pattern=PEDAL_KEY)]


class DashboardSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    capture_pedal: PedalKey = "f13"
    listen_pedal: PedalKey = "f14"
    scanner_gap_ms: Annotated[int, msgspec.Meta(ge=1, le=200)] = 25
    pictures: Literal["auto", "blocks"] = "auto"

    def __post_init__(self) -> None:
        if self.capture_pedal and self.capture_pedal == self.listen_pedal:
            raise ValueError("capture_pedal and listen_pedal must be different keys")
