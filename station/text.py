"""Names and labels as people type them."""

import re
import unicodedata
from collections.abc import Iterable

from station.errors import StationError

MAX_NAME_LENGTH = 200
MAX_NOTE_LENGTH = 10_000
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def checked(text: str | None, what: str, limit: int = MAX_NAME_LENGTH) -> str:
    """`text` tidied, or the reason it cannot be `what`."""
    text = tidy(text or "")
    if not text:
        raise StationError(f"{what} is missing")
    if len(text) > limit:
        raise StationError(f"{what} has {len(text):,} characters; the limit is {limit:,}")
    if _CONTROLS.search(text):
        raise StationError(f"{what} holds a control character")
    return text


def class_key(label: str) -> str:
    """Equal for `High Grade`, `high-grade` and `high_grade`; `ER-` keeps its sign."""
    return re.sub(r"(?<=\w)[-_‐‑–](?=\w)", " ", tidy(label).casefold())


def spelt_as(label: str, classes: Iterable[str]) -> str | None:
    """The one of `classes` that `label` means."""
    key = class_key(label)
    return next((name for name in classes if class_key(name) == key), None)


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def parse_mpp(text: str) -> float:
    """A scale as typed: `0.25`, `0,25` or `0.25 µm/px`."""
    number = re.sub(r"\s*[µμu]m(/(px|pixel))?$", "", tidy(text)).replace(",", ".")
    try:
        mpp = float(number)
    except ValueError:
        mpp = 0
    if not 0.005 <= mpp <= 100:
        raise StationError(f"a scale is between 0.005 and 100 µm per pixel, not {text!r}")
    return mpp
