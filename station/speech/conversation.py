"""What the station does and says in answer: read-backs, the expiring yes, sleep and stale replies."""

import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

import msgspec

from station.bus.commands import COMMANDS
from station.bus.messages import Event, Reply, Request
from station.errors import StationError
from station.speech import case_sentences
from station.speech.grammar import Intent, Mode
from station.speech.listener import CLICK_S, Heard
from station.speech.phrases import Phrases
from station.speech.wire import Tone
from station.store.cases import Case, Verdict
from station.store.store import Store
from station.support.text import sentence

PEDAL_S = 5.0  # to begin speaking in
VIEW_BEFORE_END_S = 0.3  # a capture is of the view during the command's last word
Report = Callable[[Phrases, Case, Verdict], str]


class Mouth(Protocol):
    finished_at: float | None  # when the last reply was heard to its end; None until then

    def tone(self, tone: Tone) -> None: ...

    def say(self, text: str, question: bool = False) -> None: ...


class _Question(msgspec.Struct):
    """Exactly what was read back."""

    case: str
    label: str
    revision: int


class Conversation:
    def __init__(
        self, store: Store, send: Callable[[Request], Reply], phrases: Phrases, mouth: Mouth
    ) -> None:
        self.asleep = False
        self._store, self._send, self._phrases, self._mouth = store, send, phrases, mouth
        self._answer_within_s = store.settings.voice.answer_within_s
        self._question: _Question | None = None
        self._due: tuple[int, Report] | None = None  # to say once that case is assessed
        self._pedal_at = -float("inf")
        self._last_reply = ""
        self._announced = 0  # the newest field's id
        self._opened: str | None = None  # the last case opened by voice

    def mode_at(self, moment: float) -> Mode:
        if self._is_asking(moment):
            return "answer"
        # The pedal may go down a little after the first word begins.
        return "pedal" if -0.3 <= moment - self._pedal_at <= PEDAL_S else "command"

    def hear(self, heard: Heard) -> None:
        mode, intent = self.mode_at(heard.start), heard.intent
        if self.asleep and mode == "command" and intent != Intent("wake_up"):
            return
        if intent is None or intent.name == "digits":
            if heard.addressed or (mode != "command" and heard.end - heard.start > CLICK_S):
                self._mouth.tone("refused")
            return
        if intent.name in ("yes", "no") and mode != "answer":
            return
        if not heard.again:
            self._mouth.tone("heard")
        question, self._question = self._question, None  # anything but yes withdraws it
        if not heard.final:
            return
        self._pedal_at = -float("inf")
        try:
            if question and intent.name in ("yes", "no"):
                self._answer(question, intent.name == "yes")
            elif COMMANDS[intent.name].owner == "voice":
                self.obey(intent.name)
            else:
                self._command(intent, heard)
        except StationError as error:
            self._mouth.tone("refused")
            self._say(sentence(str(error)))

    def obey(self, name: str) -> str:
        """Carries out one of the voice service's own commands, whoever gave it. Gives the reply."""
        reply = self._phrases.reply
        match name:
            case "listen":
                self._pedal_at = time.monotonic()
                if not self._question:
                    self._mouth.tone("heard")
                return reply("awake")
            case "sleep" | "wake_up":
                self.asleep = name == "sleep"
                return self._say(reply("asleep" if self.asleep else "awake"))
            case "help":
                return self._say(reply("commands"))
            case "repeat":
                return self._say(self._last_reply or reply("nothing_said"))
        return self._report(
            self._case(), case_sentences.suggestion if name == "grade" else case_sentences.count
        )

    def notice(self, event: Event) -> None:
        """Fields are announced however they were captured."""
        if event.topic == "field.captured" and event.field:
            self._announce(event.field)
        elif event.topic == "capture.changed" and event.text and event.values.get("refused"):
            self._say(sentence(event.text))

    def tick(self, now: float) -> None:
        """Says what has become ready, and withdraws a question that was not answered by `now`."""
        asked_at = self._mouth.finished_at
        if self._question and asked_at is not None and now > asked_at + self._answer_within_s:
            self._say(self._phrases.reply("not_signed"))
        if self._due:
            (case_id, report), case = self._due, self._store.cases.current()
            if case is None or case.id != case_id:
                self._due = None
            elif not case.stale:
                self._due = None
                self._report(case, report)

    def _is_asking(self, moment: float) -> bool:
        asked_at = self._mouth.finished_at
        return (
            bool(self._question) and asked_at is not None and 0 <= moment - asked_at <= self._answer_within_s
        )

    def _command(self, intent: Intent, heard: Heard) -> None:
        case = self._store.cases.current()
        if COMMANDS[intent.name].of_case:
            case = self._case()
            spoken_at = time.time() - (time.monotonic() - heard.start)
            if self._store.cases.current_since() > spoken_at and case.name != self._opened:
                raise StationError(self._phrases.reply("other_case"))
            if intent.name == "sign":
                return self._ask_to_sign(case, intent.value or case.draft)
        name, moment = case.name if case else None, heard.end - VIEW_BEFORE_END_S
        reply = self._send(Request(intent.name, name, intent.value or None, moment=moment))
        self._due = None
        if intent.name == "capture" and reply.field:
            self._announce(reply.field)
        elif intent.name == "similar" and case:
            self._due = case.id, case_sentences.neighbours
        elif COMMANDS[intent.name].argument == "case" and reply.case:
            self._opened = reply.case
            self._say(self._phrases.reply("case", case=self._phrases.spell(reply.case)))
        elif intent.name in self._phrases.replies:
            self._say(self._phrases.reply(intent.name, value=intent.value))
        else:
            self._say(sentence(reply.text))
        return None

    def _ask_to_sign(self, case: Case, label: str | None) -> None:
        reply = self._phrases.reply
        if case.state == "signed":
            raise StationError(reply("already_signed", label=case.diagnosis))
        if not label:
            raise StationError(reply("no_diagnosis"))
        if case.stale:
            raise StationError(reply("pending"))
        self._due = None
        self._question = _Question(case.name, label, case.revision)
        self._mouth.say(reply("ask_to_sign", case=self._phrases.spell(case.name), label=label), question=True)

    def _answer(self, question: _Question, yes: bool) -> None:
        if yes:
            self._send(Request("sign", question.case, question.label, revision=question.revision))
        self._say(self._phrases.reply("signed" if yes else "not_signed", label=question.label))

    def _announce(self, field_id: int) -> None:
        if field_id > self._announced and (field := self._store.fields.get(field_id)):
            self._announced = field_id
            self._due = field.case_id, partial(self._field_report, field_id)

    def _field_report(self, field_id: int, phrases: Phrases, case: Case, verdict: Verdict) -> str:
        field = self._store.fields.get(field_id)
        return case_sentences.field_report(phrases, case, verdict, field) if field else ""

    def _report(self, case: Case, report: Report) -> str:
        """A suggestion that is out of date is never spoken."""
        self._due = (case.id, report) if case.stale else None
        if case.stale:
            return self._say(self._phrases.reply("pending"))
        verdict = self._store.cases.verdict(case)
        return self._say(
            report(self._phrases, case, verdict) if verdict else self._phrases.reply("no_fields")
        )

    def _case(self) -> Case:
        if case := self._store.cases.current():
            return case
        raise StationError(self._phrases.reply("no_case"))

    def _say(self, text: str) -> str:
        if text:
            self._question, self._last_reply = None, text
            self._mouth.say(text)
        return text
