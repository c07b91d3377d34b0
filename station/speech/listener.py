"""From a stream of sound to what was meant, or why nothing was."""

from collections.abc import Callable

import msgspec
import numpy as np

from station.speech.dictation import Dictation
from station.speech.endpoint import Endpointer, Utterance
from station.speech.grammar import NO_COMMAND, UNFINISHED, Grammar, Intent, Mode
from station.speech.phrases import TEXT
from station.speech.recogniser import UNCLEAR, Recogniser, Recognition
from station.speech.wire import RATE_HZ

LONGEST_COMMAND_S = 10.0
LONGEST_ANTICIPATED_S = 5.0
LONGEST_REFUSED_S = 2.5  # anything longer was a sentence, and gets no tone
MORE_WITHIN_S = 2.0  # after the wake word alone, or a phrase without its argument
MORE_OF_AN_ID_WITHIN_S = 1.0
MORE_OF_A_NOTE_WITHIN_S = 2.0
LONGEST_NOTE_S = 120.0
TALK_PAUSE_S = 0.5  # a shorter pause does not end a sentence that was no command
CLICK_S = 0.2  # a sound as short as this is not a word
GAP_S = 0.25  # sound that is missing for this long breaks the stream
NOT_ADDRESSED = "it did not begin with the wake word"


class Heard(msgspec.Struct, frozen=True, kw_only=True):
    start: float  # on the clock of `Listener.feed`
    end: float
    text: str = ""
    intent: Intent | None = None
    refusal: str | None = None  # why there is no intent
    explanation: str = ""  # of a refusal, to be said aloud
    unclear: str = ""  # the words after the wake word, where they had no clear lead: ask before acting
    addressed: bool = False  # it was meant for the station, so a refusal deserves its tone
    noise: bool = False  # such as a clatter, which must not stop the command that follows it
    final: bool = True  # False while more of a case id or a note may follow; it will be heard again
    again: bool = False  # it was heard before, when it was not final


class _Held(msgspec.Struct):
    heard: Heard
    samples: np.ndarray
    mode: Mode
    until: float
    note: Dictation | None = None


class Listener:
    def __init__(self, recogniser: Recogniser, grammar: Grammar, mode_at: Callable[[float], Mode]) -> None:
        """`mode_at` says what may be said in an utterance that began at a given time."""
        self.recogniser = recogniser
        self._mode_at = mode_at
        self._fed_s = 0.0  # into the endpointer
        self.reset()
        self.expect(grammar)

    def reset(self) -> None:
        self._held: _Held | None = None
        self._now = self._talk_ended = -np.inf
        self._restart()

    def expect(self, grammar: Grammar) -> None:
        self.recogniser.expect(grammar)
        self.grammar = grammar
        self._last: tuple[tuple[int, Mode], Recognition] | None = None

    @property
    def speech_since(self) -> float | None:
        """When the utterance now under way began."""
        since_s = self._endpointer.speech_since_s
        return None if since_s is None else self._now - self._fed_s + since_s

    @property
    def dictating(self) -> bool:
        return bool(self._held and self._held.note)

    def feed(self, samples: np.ndarray, now: float) -> list[Heard]:
        """`now` is the time of the last sample."""
        seconds = len(samples) / RATE_HZ
        if now - seconds - self._now > GAP_S:
            self._restart()
        self._now, self._fed_s = now, self._fed_s + seconds
        if self._held and self._held.note:
            self._held.note.record(samples)
        heard = [each for utterance in self._endpointer.feed(samples) for each in self._hear(utterance)]
        self._anticipate()
        return heard + self.wait(min(now, self.speech_since or now))

    def wait(self, now: float) -> list[Heard]:
        """What has become final, given no speech until `now`."""
        return self._release() if self._held and now > self._held.until else []

    def skip(self) -> None:
        """Forgets the utterance under way."""
        self._restart()

    def _restart(self) -> None:
        self._endpointer = Endpointer()
        self._fed_s = 0.0

    def _anticipate(self) -> None:
        """Decodes during the pause, so that the tone can follow it at once."""
        likely, start = self._endpointer.likely, self.speech_since
        if likely is None or start is None or likely.end_s - likely.start_s > LONGEST_ANTICIPATED_S:
            return
        if held := self._held:
            if not held.note:
                self._recognise(np.concatenate([held.samples, likely.samples]), held.mode)
        elif not self._is_more_talk(start, mode := self._mode_at(start)):
            self._recognise(likely.samples, mode)

    def _recognise(self, samples: np.ndarray, mode: Mode) -> Recognition:
        key = hash(samples.tobytes()), mode
        if self._last is None or self._last[0] != key:
            self._last = key, self.recogniser.recognise(samples, mode)
        return self._last[1]

    def _is_more_talk(self, start: float, mode: Mode) -> bool:
        return mode in ("command", "review") and start - self._talk_ended < TALK_PAUSE_S

    def _hear(self, utterance: Utterance) -> list[Heard]:
        start, end = (self._now - self._fed_s + at_s for at_s in (utterance.start_s, utterance.end_s))
        earlier, held = self.wait(start), self._held
        if held and held.note:
            held.note.keep()
            held.heard, held.until = (
                msgspec.structs.replace(held.heard, end=end),
                end + MORE_OF_A_NOTE_WITHIN_S,
            )
            return self._release() if end - held.heard.start > LONGEST_NOTE_S else []
        if held:
            joined = np.concatenate([held.samples, utterance.samples])
            whole = self._judge(joined, held.heard.start, end, held.mode)
            if whole.intent and whole.intent != held.heard.intent:
                return self._settle(whole, joined, held.mode)
        mode = self._mode_at(start)
        if self._is_more_talk(start, mode):
            heard = Heard(start=start, end=end, refusal="it was part of a longer sentence")
        else:
            heard = self._judge(utterance.samples, start, end, mode)
        if held and not heard.intent and not (whole.intent and held.heard.intent):
            heard, self._held = whole, None  # half an id is a wrong id
        return earlier + self._release() + self._settle(heard, utterance.samples, mode)

    def _judge(self, samples: np.ndarray, start: float, end: float, mode: Mode) -> Heard:
        found = self._recognise(samples, mode)
        intent, text = self.grammar.parse(found.words, mode), " ".join(found.words)
        if intent == Intent("dictate") and not self.recogniser.knows(TEXT):
            intent = Intent(NO_COMMAND, self.grammar.phrases.reply("no_dictation"))
        name, doubt = intent and intent.name, found.doubt
        if name in ("yes", "no", "digits", "dictate") and not found.clear:  # these cannot be asked about
            doubt = doubt or UNCLEAR
        if end - start > LONGEST_COMMAND_S and name != "dictate":
            return Heard(start=start, end=end, refusal="it was too long for a command")
        if intent and name != NO_COMMAND and not doubt:
            unclear = "" if found.clear else " ".join(found.words[self.grammar.wake_length(found.words) :])
            return Heard(
                start=start, end=end, text=text, intent=intent, unclear=unclear, addressed=found.addressed
            )
        if not found.addressed and mode == "command":
            return Heard(start=start, end=end, refusal=NOT_ADDRESSED, noise=found.noise)
        brief = end - start < LONGEST_REFUSED_S or bool(intent and len(found.words) > 3)
        explanation = intent.value if intent and not doubt else ""
        return Heard(
            start=start,
            end=end,
            text=text,
            refusal=doubt or explanation or "it is not a command",
            explanation=explanation,
            noise=found.noise,
            addressed=brief and (found.addressed or (mode == "review" and bool(intent))),
        )

    def _settle(self, heard: Heard, samples: np.ndarray, mode: Mode) -> list[Heard]:
        self._held = None
        if heard.intent is None:
            if heard.end - heard.start > CLICK_S and not heard.noise:
                self._talk_ended = heard.end
        elif heard.intent.name == UNFINISHED:
            self._held = _Held(heard, samples, mode, heard.end + MORE_WITHIN_S)
            return []
        elif heard.intent.name == "dictate":
            note = Dictation(self.recogniser, tuple(heard.text.split()), samples)
            self._held = _Held(heard, samples, mode, heard.end + MORE_OF_A_NOTE_WITHIN_S, note)
            return [msgspec.structs.replace(heard, final=False)]
        elif self.grammar.may_go_on(heard.intent):
            self._held = _Held(heard, samples, mode, heard.end + MORE_OF_AN_ID_WITHIN_S)
            return [msgspec.structs.replace(heard, final=False)]
        return [heard]

    def _release(self) -> list[Heard]:
        held, self._held = self._held, None
        if held is None:
            return []
        if held.note and (note := held.note.finish()):
            text = f"{held.heard.text.removesuffix(TEXT).strip()} {note.lower()}"
            return [
                msgspec.structs.replace(held.heard, text=text, intent=Intent("dictate", note), again=True)
            ]
        if not held.note and held.heard.intent != Intent(UNFINISHED):
            return [msgspec.structs.replace(held.heard, again=True)]
        words = tuple(held.heard.text.split())
        beyond_waking = len(words) > self.grammar.wake_length(words)
        return [
            msgspec.structs.replace(
                held.heard, intent=None, refusal="it stopped short", addressed=beyond_waking
            )
        ]
