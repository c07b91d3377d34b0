"""The `handoff` section of the configuration."""

import msgspec


class HandoffSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    to: str = ""  # empty, a folder, or mllp://HOST:PORT
