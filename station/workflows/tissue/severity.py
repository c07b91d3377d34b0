"""Putting a laboratory's class names in order, mildest first."""

import re
from collections.abc import Collection, Sequence

# The first line that a name matches gives its rank.
_WORDS = (
    (0, r"normal|benign|negative|healthy|non ?(neoplastic|tumou?r\w*|malignant|cancer\w*)"),
    (1, r"reactive|hyperplas\w+|papilloma"),
    (2, r"punlmp|low malignant potential"),
    (3, r"low\w*|lg\w{0,3}|mild|well"),
    (4, r"intermediate|moderate\w*|medium"),
    (5, r"high\w*|hg\w{0,3}|severe|poor\w*"),
    (6, r"undifferentiated|anaplastic|\w*carcinoma|cancer|malignant|tumou?r"),
)
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}
_UNNAMED = 4  # as in "grade 2", which stands between "normal" and "carcinoma"


def order_by_severity(labels: Collection[str], known: Sequence[str] = ()) -> tuple[list[str], bool]:
    """The labels, mildest first, and whether that order is known rather than alphabetical."""
    places = {_plain(name): place for place, name in enumerate(known)}
    if all(_plain(label) in places for label in labels):
        return sorted(labels, key=lambda label: (places[_plain(label)], label)), True
    ranks = {label: _rank(_plain(label)) for label in labels}
    return sorted(labels, key=lambda label: (ranks[label], label)), len(set(ranks.values())) == len(ranks)


def is_non_neoplastic(label: str) -> bool:
    return _rank(_plain(label))[0] == 0


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", name.casefold()))


def _rank(name: str) -> tuple[int, tuple[int, ...]]:
    rank = next((rank for rank, words in _WORDS if re.search(rf"\b({words})\b", name)), _UNNAMED)
    numerals = re.findall(r"\b(?:g?(i{1,3}|iv|v)[ab]?|(\d{1,9}))\b", name)
    return rank, tuple(_ROMAN[roman] if roman else int(digits) for roman, digits in numerals)
