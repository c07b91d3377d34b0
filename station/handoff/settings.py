"""The `handoff` section of the configuration."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]


class Code(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    code: str
    system: str = "L"  # as HL7 v2 names it: LN, SCT, ICDO3, I10, or L for the laboratory's own
    text: str = ""

    def __post_init__(self) -> None:
        if not (self.code.strip() and self.system.strip()):
            raise ValueError("neither `code` nor `system` may be empty")


class HandoffSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    to: str = ""  # empty, a folder, or mllp://HOST:PORT
    format: Literal["hl7", "fhir"] = "hl7"
    tls: bool = False
    ca_file: str = ""  # empty trusts what the system trusts
    certificate_file: str = ""  # the station's own, with its key, for a receiver that asks for one
    facility: str = ""
    receiving_application: str = ""
    receiving_facility: str = ""
    answer_within_s: Seconds = 30
    long_wait_s: Seconds = 300
    codes: dict[str, Code] = {}  # by a class, a choice, an item's name or a quantity's key

    def __post_init__(self) -> None:
        if not self.to:
            return
        if not (self.address or self.folder.is_absolute()):
            raise ValueError(f"`to` is mllp://HOST:PORT or a folder's whole path, not {self.to[:80]!r}")
        if self.address and self.format != "hl7":
            raise ValueError("only hl7 goes over MLLP: send fhir to a folder")
        if (self.ca_file or self.certificate_file) and not self.tls:
            raise ValueError("a certificate is named, but nothing would be encrypted: set tls to true")
        if self.tls and not self.address:
            raise ValueError("tls is for mllp://HOST:PORT, not for a folder")

    @property
    def address(self) -> tuple[str, int] | None:
        """The host and port of an MLLP receiver."""
        parts = urlsplit(self.to)
        if parts.scheme == "mllp" and parts.hostname and parts.port and not parts.path.strip("/"):
            return parts.hostname, parts.port
        return None

    @property
    def folder(self) -> Path:
        return Path.home() / self.to[2:] if self.to.startswith("~/") else Path(self.to)
