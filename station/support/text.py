"""Names and labels as people type them, and figures as they read them."""

import math
import re
import time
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


def name_key(name: str) -> str:
    """Equal for ids that differ only in case or in how they were typed, in any script."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", tidy(name)).casefold())


def patient_id_key(patient: str) -> str:
    """A spreadsheet saves the id `0001` as `1`, so those are one patient."""
    return re.sub(r"^0+(?=[0-9]+$)", "", name_key(patient))


def class_key(label: str) -> str:
    """Equal for `High Grade`, `high-grade` and `high_grade`; `ER-` keeps its sign."""
    return re.sub(r"(?<=\w)[-_‐‑–](?=\w)", " ", tidy(label).casefold())


def spelt_as(label: str, classes: Iterable[str]) -> str | None:
    """The one of `classes` that `label` means."""
    key = class_key(label)
    return next((name for name in classes if class_key(name) == key), None)


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def with_article(noun: str) -> str:
    return f"{'an' if noun[:1] in 'aeiou' else 'a'} {noun}"


def parse_mpp(text: str) -> float:
    """A scale as typed: `0.25`, `0,25` or `0.25 µm/px`."""
    digits = re.sub(r"\s*[µμu]m(/(px|pixel))?$", "", tidy(text)).replace(",", ".")
    try:
        mpp = float(digits)
    except ValueError:
        mpp = 0
    if not 0.005 <= mpp <= 100:
        raise StationError(f"a scale is between 0.005 and 100 µm per pixel, not {text!r}")
    return mpp


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return capitalised(text).removesuffix(".") + "."


def number(value: float | None) -> str:
    """Three significant figures, without an exponent for large values."""
    if value is None or not math.isfinite(value):
        return "–"
    return (f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}").replace("-", "−")


def score_text(score: float, kind: str) -> str:
    """No model is certain, so a probability is never rounded to 0 or 1."""
    if kind == "probability" and not 0.01 <= score <= 0.99:
        return "<0.01" if score < 0.5 else ">0.99"
    return f"{score:.2f}"


def scale_text(mpp: float | None) -> str:
    return f"{mpp:.3g} µm/px" if mpp else "scale unknown"


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
