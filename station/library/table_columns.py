"""What the headings of a table mean."""

import re
import unicodedata
from pathlib import Path

from station.errors import StationError
from station.support.text import tidy

_NUMBER = r"( ?(id|no|nr|number|code|#))?"
_MICRONS = r"(in )?(μm|um|microns?|micromet(er|re)s?)"
_PER_PIXEL = rf"{_MICRONS} (per )?(px|pixel)"
MEANINGS = {
    "path": "path",
    "label": "label",
    "patient": f"patient{_NUMBER}",
    "case": f"case{_NUMBER}",
    "mpp": rf"mpp( {_MICRONS})?|(mpp |scale |pixel size )?{_PER_PIXEL}|pixel size {_MICRONS}",
}
# To miss a patient column would spoil validation, and to miss a scale would give wrong sizes.
LOOKS_LIKE = {
    "patient": r"^(?!.*\b(age|sex|gender)\b).*"
    r"(patient|\b(pat|pt|subject|donor|person)( ?id)?$|\b(mrn|pid|nhs)\b)",
    "mpp": r"mpp|(pixel|px) ?(size|width|spacing|pitch)|"
    r"\b(scale|resolution|calibration)\b|m (per )?(px|pixel)",
}


def _plain(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", unicodedata.normalize("NFKC", heading).casefold()))


def meaning_of(heading: str) -> str | None:
    """`Patient ID`, `patient_id` and `Patient #` are `patient`; `mpp (µm/px)` is `mpp`."""
    plain = _plain(heading[:100])
    return next((name for name, pattern in MEANINGS.items() if re.fullmatch(pattern, plain)), None)


def choose_columns(path: Path, header: list[str], labelled: bool, has_scale: bool) -> dict[str, int]:
    """Where each column that is used stands. `has_scale` means that the command gave one."""
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if (name := meaning_of(heading)) in places:
            raise StationError(f"{path} has two `{name}` columns")
        if name and (labelled or name != "label"):
            places[name] = place
    if labelled and "label" not in places:
        raise StationError(f"{path} has no `label` column")
    for name, what in (("patient", "the patient"), ("mpp", "a scale in µm per pixel")):
        similar = [tidy(each) for each in header if re.search(LOOKS_LIKE[name], _plain(each[:100]))]
        if similar and name not in places and not (name == "mpp" and has_scale):
            raise StationError(
                f"{path} has a column {similar[0]!r}: name it `{name}` if it gives {what}, "
                "or else rename or remove it"
            )
    return places


def describe_columns(header: list[str], places: dict[str, int]) -> tuple[list[str], list[str]]:
    """The headings that are used, each with its meaning if that is another word, and those that are not."""
    headings = [tidy(each) for each in header]
    used = [
        name if headings[place].casefold() == name else f"{headings[place]} as {name}"
        for name, place in places.items()
    ]
    return used, [each for place, each in enumerate(headings) if each and place not in places.values()]
