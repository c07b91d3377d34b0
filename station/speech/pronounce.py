"""Pronunciations in the CMU dictionary's phones, for any word that a laboratory may use."""

import re
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

VOWELS = {"AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW"}
_FROM_IPA = {
    "aɪ": "AY", "aʊ": "AW", "eɪ": "EY", "oʊ": "OW", "ɔɪ": "OY", "tʃ": "CH", "dʒ": "JH", "n̩": "AH N",
    "ɑ": "AA", "æ": "AE", "a": "AE", "ʌ": "AH", "ə": "AH", "ɐ": "AH", "ɔ": "AO", "o": "AO", "ɛ": "EH",
    "e": "EH", "ɜ": "ER", "ɚ": "ER", "ɪ": "IH", "ᵻ": "IH", "i": "IY", "ʊ": "UH", "u": "UW", "ð": "DH",
    "ɡ": "G", "h": "HH", "ŋ": "NG", "ɹ": "R", "ʃ": "SH", "θ": "TH", "j": "Y", "ʒ": "ZH", "ɾ": "T",
    "ʔ": "T", "x": "K", **{letter: letter.upper() for letter in "bdfklmnprstvwz"},
}  # fmt: skip
_IPA = re.compile("|".join(_FROM_IPA))


def pronunciations(words: Collection[str], dictionary: Path) -> dict[str, list[str]]:
    """From the dictionary, or else by espeak's rules. A word that neither can say is left out."""
    found: dict[str, list[str]] = {}
    with dictionary.open(encoding="utf-8") as lines:
        for line in lines:
            entry, _, phones = line.partition(" ")
            if (word := entry.partition("(")[0]) in words:
                found.setdefault(word, []).append(phones.strip())
    if shutil.which("espeak-ng"):
        found |= {word: [phones] for word in words if word not in found and (phones := _by_rule(word))}
    return {word: list(dict.fromkeys([*forms, *map(_without_r, forms)])) for word, forms in found.items()}


def _by_rule(word: str) -> str:
    command = ["espeak-ng", "-q", "--ipa", "-v", "en-us", "--stdin"]
    try:
        ipa = subprocess.run(command, input=word, capture_output=True, encoding="utf-8", timeout=5).stdout
    except subprocess.TimeoutExpired:
        return ""
    ipa = re.sub(r"\(.*?\)", "", ipa)  # marks a change of language
    phones = " ".join(_FROM_IPA[sound] for sound in _IPA.findall(ipa))
    return re.sub(r"\b(E?R) R\b", r"\1", phones)


def _without_r(phones: str) -> str:
    """As in the accents of England and Australia, which sound an r only before a vowel."""
    sounds = phones.split()
    kept = []
    for sound, following in zip(sounds, [*sounds[1:], ""], strict=True):
        if following in VOWELS or sound not in ("R", "ER"):
            kept.append(sound)
        elif sound == "ER":
            kept.append("AH")
    return " ".join(kept)
