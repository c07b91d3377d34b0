"""pocketsphinx, with the English model in its wheel."""

import collections
import math
import tempfile
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np
import pocketsphinx

from station.errors import StationError
from station.speech.cepstra import PER_DB, FrontEnd
from station.speech.grammar import END, START, Grammar, Intent, Mode
from station.speech.pronounce import pronunciations
from station.speech.recogniser import OTHER_WORDS, UNCLEAR, Recogniser, Recognition

MODELS = Path(pocketsphinx.get_model_path()) / "en-us"
# A grammar forces any sound onto its nearest sentence, so these phones compete with it. The faint
# consonants are left out, since they would match what remains of the room's noise.
_STRAY_PHONES = "AA AE AH AO AY EH ER EY IH IY OW UW L R W M N S SH Z K D".split()  # noqa: SIM905

# Costs are natural logarithms, against the acoustic score.
_STRAY_BEFORE_COST: dict[Mode, float] = {"command": 19, "pedal": 32, "review": 32, "answer": 40}
_STRAY_AFTER_COST = 32.0
_NOISE_COST = 15
_SILENCE_COST = 4
_CHOICE_COST = 2.5  # times the logarithm of the number of words that may come next
_REPEAT_COST: dict[Mode, float] = {"command": 20, "pedal": 20, "review": 20, "answer": 50}

# What may be left unexplained, in loud frames of 10 ms, and how badly words may fit.
_MOST_STRAY_BEFORE = 2
_MOST_STRAY = 5
_MOST_LOUD_SILENCE = 10
_MOST_STRAY_IN_ANSWER = 20
_USUAL_SILENCE_FIT, _MOST_SILENCE_MISFIT = -4.0, 32
_LEAST_WORD_FIT = -7.5
_LEAST_PHRASE_FIT = -5.0
_LEAST_LONG_PHRASE_FIT = -4.3  # with four words to choose, almost any sentence can be imitated
_LEAST_YES_FIT = -3.3
_MOST_FIT_BELOW_WAKE_WORD = 3.0

# Two readings are taken: more hiss smooths a harsh voice, and less keeps faint consonants.
_FIRST_HISS_DB, _SECOND_HISS_DB = -26, -36
_GLANCE_FRAMES = 120  # talk that has not begun with the wake word by then is not decoded further


class _Segment(msgspec.Struct):
    word: str  # a word, <sil>, [NOISE] or a stray phone such as [AA]
    frames: int
    loud_frames: int
    fit: float  # per frame, against the best that any sound in the running did; 0 is the best

    @property
    def is_word(self) -> bool:
        return self.word[0] not in "<["


class Pocketsphinx(Recogniser):
    name = "pocketsphinx"

    def __init__(self) -> None:
        self._front_end = FrontEnd(MODELS / "en-us")

    def expect(self, grammar: Grammar) -> None:
        words = grammar.words()
        sounds = pronunciations(words, MODELS / "cmudict-en-us.dict")
        for word, further in grammar.phrases.pronunciations.items():
            if word.lower() in words:
                sounds.setdefault(word.lower(), []).extend(further)
        decoder = _decoder()
        for word, forms in sounds.items():
            for number, phones in enumerate(dict.fromkeys(forms), 1):
                try:
                    decoder.add_word(word if number == 1 else f"{word}({number})", phones, update=False)
                except RuntimeError as error:
                    raise StationError(f'"{phones}" is not a pronunciation that {word} can have') from error
        self._decoder, self._grammar, self._known = decoder, grammar, set(sounds)
        for mode in get_args(Mode):
            decoder.add_fsg(mode, self._network(mode))

    def knows(self, word: str) -> bool:
        return word in self._known

    def recognise(self, samples: np.ndarray, mode: Mode) -> Recognition:
        first, first_fit = self._read(samples, mode, _FIRST_HISS_DB)
        if mode == "command" and not first.addressed:
            return first
        second, second_fit = self._read(samples, mode, _SECOND_HISS_DB)
        best = second if second.doubt is None and second_fit > first_fit else first
        meanings = {self._grammar.parse(each.words, mode) for each in (first, second)}
        return msgspec.structs.replace(best, clear=len(meanings) == 1)  # it gives no rival to measure against

    def readings(self, samples: np.ndarray, mode: Mode) -> list[Recognition]:
        """Both, as a second opinion for another recogniser."""
        return [self._read(samples, mode, hiss_db)[0] for hiss_db in (_FIRST_HISS_DB, _SECOND_HISS_DB)]

    def _read(self, samples: np.ndarray, mode: Mode, hiss_db: float) -> tuple[Recognition, float]:
        segments = self._decode(self._front_end.cepstra(samples, hiss_db), mode)
        spoken = [segment for segment in segments if segment.is_word]
        if not spoken:
            return Recognition((), UNCLEAR), -math.inf
        words = tuple(segment.word for segment in spoken)
        strays = [segment.loud_frames if segment.word[0] == "[" else 0 for segment in segments]
        wake_length = self._grammar.wake_length(words)
        if wake_length and sum(strays[: segments.index(spoken[0])]) > _MOST_STRAY_BEFORE:
            return Recognition(words, OTHER_WORDS), _fit(spoken)
        is_answer = mode == "answer" and not wake_length
        doubt = None
        if sum(strays) > (_MOST_STRAY_IN_ANSWER if is_answer else _MOST_STRAY) or (
            not is_answer and _hides_speech(segments)
        ):
            doubt = OTHER_WORDS
        elif not _fits(spoken, wake_length, self._grammar.parse(words, mode) == Intent("yes")):
            doubt = UNCLEAR
        return Recognition(words, doubt, addressed=bool(wake_length)), _fit(spoken)

    def _decode(self, cepstra: np.ndarray, mode: Mode) -> list[_Segment]:
        decoder = self._decoder
        loud = cepstra[:, 0] > np.percentile(cepstra[:, 0], 95) - 15 * PER_DB
        decoder.activate_search(mode)
        decoder.start_utt()
        for start in range(0, len(cepstra), _GLANCE_FRAMES):
            decoder.process_cep(cepstra[start : start + _GLANCE_FRAMES].tobytes())
            so_far = self._segments(loud)
            if not any(s.is_word for s in so_far) and sum(s.loud_frames for s in so_far) > 40:
                decoder.end_utt()
                return so_far
        decoder.end_utt()
        return self._segments(loud)

    def _segments(self, loud: np.ndarray) -> list[_Segment]:
        segments = []
        for found in self._decoder.seg() or []:
            if found.word != "(NULL)":
                span = loud[found.start_frame : found.end_frame + 1]
                fit = 1024 * math.log(found.ascore) / len(span)  # its scores are shifted by ten bits
                segments.append(_Segment(found.word.partition("(")[0], len(span), int(span.sum()), fit))
        return segments

    def _network(self, mode: Mode) -> pocketsphinx.FsgModel:
        arcs = self._grammar.graph(mode, self.knows)
        choices = collections.Counter(arc.source for arc in arcs)
        transitions: list[tuple] = [(START, END, 1.0)]
        for arc in arcs:
            cost = _CHOICE_COST * math.log(choices[arc.source])
            cost += _REPEAT_COST[mode] * (arc.source == arc.target)
            transitions.append(
                (arc.source, arc.target, *((math.exp(-cost), arc.word) if arc.word else (1.0,)))
            )
        network = self._decoder.create_fsg(mode, START, END, transitions)
        network.add_silence("<sil>", -1, math.exp(-_SILENCE_COST))
        wake_ends = {wake[-1] for wake in self._grammar.wake_words}
        stray_costs = {arc.target: _STRAY_AFTER_COST for arc in arcs if arc.word in wake_ends}
        before = _STRAY_BEFORE_COST[mode]
        stray_costs |= {START: before, END: max(before, _STRAY_AFTER_COST)}
        for state, cost in stray_costs.items():
            network.add_silence("[NOISE]", state, math.exp(-_NOISE_COST))
            for phone in _STRAY_PHONES:
                network.add_silence(f"[{phone}]", state, math.exp(-cost))
        return network


build = Pocketsphinx


def _hides_speech(segments: list[_Segment]) -> bool:
    """Silence costs the decoder little, so it may cover a word that the grammar lacks."""
    pauses = [segment for segment in segments if segment.word == "<sil>"]
    return sum(pause.loud_frames for pause in pauses) > _MOST_LOUD_SILENCE or any(
        (_USUAL_SILENCE_FIT - pause.fit) * pause.frames > _MOST_SILENCE_MISFIT for pause in pauses
    )


def _fits(spoken: list[_Segment], wake_length: int, is_yes: bool) -> bool:
    is_long = len(spoken) - wake_length >= 4
    least = _LEAST_YES_FIT if is_yes else _LEAST_LONG_PHRASE_FIT if is_long else _LEAST_PHRASE_FIT
    if wake_length:  # the wake word shows how well this voice, in this room, can fit
        least = max(least, _fit(spoken[:wake_length]) - _MOST_FIT_BELOW_WAKE_WORD)
    return _fit(spoken[wake_length:] or spoken) >= least and min(s.fit for s in spoken) >= _LEAST_WORD_FIT


def _fit(segments: list[_Segment]) -> float:
    return sum(segment.fit * segment.frames for segment in segments) / sum(s.frames for s in segments)


def _decoder() -> pocketsphinx.Decoder:
    with tempfile.NamedTemporaryFile("w") as fillers:
        fillers.write(
            "<sil> SIL\n[NOISE] +NSN+\n" + "".join(f"[{phone}] {phone}\n" for phone in _STRAY_PHONES)
        )
        fillers.flush()
        decoder = pocketsphinx.Decoder(
            hmm=str(MODELS / "en-us"),
            lm=None,
            dict=None,
            fdict=fillers.name,
            fsgusefiller=False,
            bestpath=False,
            lw=1,
            wip=1,
            topn=16,
            beam=1e-60,
            pbeam=1e-60,
            wbeam=1e-32,
            loglevel="FATAL",
        )
    decoder.config["cmn"] = "none"  # the front end has done it; the model's own setting wins at first
    decoder.reinit_feat()
    return decoder
