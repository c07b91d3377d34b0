"""What the station does and says in answer: questions, the expiring yes, reviews, sleep and stale replies."""

import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

from station.bus.commands import COMMANDS
from station.bus.messages import Event, Reply, Request
from station.errors import StationError
from station.record.case_record import CaseRecord
from station.record.reader import read_record
from station.speech import case_sentences
from station.speech.grammar import Intent, Mode
from station.speech.listener import CLICK_S, Heard
from station.speech.phrases import Phrases
from station.speech.questions import Question, questions_before
from station.speech.review import ENDED_BY, IDLE_S, QUEUES, Review
from station.speech.wire import Tone
from station.store.cases import Case
from station.store.store import Store
from station.support.text import sentence

PEDAL_S = 5.0  # to begin speaking in
VIEW_BEFORE_END_S = 0.3  # a capture is of the view during the command's last word
HAS_ENOUGH = "The case has enough"  # from a survey, which goes on
Report = Callable[[Phrases, CaseRecord], str]
_REPORTS: dict[str, Report] = {
    "grade": case_sentences.suggestion,
    "measurements": case_sentences.measurements,
    "how_many": case_sentences.count,
}


class Mouth(Protocol):
    finished_at: float | None  # when the last reply was heard to its end; None until then

    def tone(self, tone: Tone) -> None: ...

    def say(self, text: str, deaf: bool = False) -> None: ...


class Conversation:
    def __init__(
        self, store: Store, send: Callable[[Request], Reply], phrases: Phrases, mouth: Mouth
    ) -> None:
        self.asleep = False
        self._store, self._send, self._phrases, self._mouth = store, send, phrases, mouth
        self._answer_within_s = store.settings.voice.answer_within_s
        self._question: Question | None = None
        self._review: Review | None = None
        self._due: tuple[int, Report] | None = None  # to say once that case is assessed
        self._pedal_at = -float("inf")
        self._last_reply = ""
        self._announced = 0  # the newest field's id
        self._flags_said: set[tuple[int, str]] = set()  # during a survey: the case and the flag
        self._opened: str | None = None  # the last case opened by voice

    def mode_at(self, moment: float) -> Mode:
        asked_at = self._mouth.finished_at
        if self._question and asked_at is not None and 0 <= moment - asked_at <= self._answer_within_s:
            return "answer"
        if -0.3 <= moment - self._pedal_at <= PEDAL_S:  # it may go down a little after the first word begins
            return "pedal"
        return "review" if self._review and not self._question and moment <= self._review.until else "command"

    def hear(self, heard: Heard) -> None:
        mode, intent = self.mode_at(heard.start), heard.intent
        if self.asleep and mode == "command" and intent != Intent("wake_up") and not heard.again:
            return
        if intent is None or intent.name == "digits":
            if heard.addressed or (mode in ("answer", "pedal") and heard.end - heard.start > CLICK_S):
                self._mouth.tone("refused")
                self._say(heard.explanation)
            return
        if intent.name in ("yes", "no") and mode not in ("answer", "review"):
            return
        if not heard.again:
            self._mouth.tone("heard")
        question, self._question = self._question, None  # anything but yes withdraws it
        if not heard.final:
            return
        self._pedal_at = -float("inf")
        try:
            if question and intent.name in ("yes", "no"):
                self._answer(question, intent.name == "yes", heard)
            else:
                self._command(self._review.meaning(intent) if self._review else intent, heard)
        except StationError as error:
            self._mouth.tone("refused")
            self._say(sentence(str(error)))
        if self._review:
            self._review.until = heard.end + IDLE_S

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
                self.asleep, self._review = name == "sleep", None
                return self._say(reply("asleep" if self.asleep else "awake"))
            case "help":
                return self._say(reply("commands"))
            case "repeat":
                return self._say(self._last_reply or reply("nothing_said"))
        return self._report(self._case(), _REPORTS[name])

    def notice(self, event: Event) -> None:
        """Fields are announced however they were captured."""
        if event.topic == "field.captured" and event.field:
            self._announce(event.field, self._new_flags if event.values.get("survey") else None)
        elif event.topic == "capture.changed" and (event.values.get("refused") or event.text == HAS_ENOUGH):
            self._say(sentence(event.text or ""))

    def tick(self, now: float) -> None:
        """Says what has become ready, and ends a question or review that was left until `now`."""
        asked_at = self._mouth.finished_at
        if self._question and asked_at is not None and now > asked_at + self._answer_within_s:
            self._decline(self._question)
        case = self._store.cases.current() if self._due or self._review else None
        if self._review and (now > self._review.until or case is None or case.name != self._review.case):
            self._end_review()
        if self._due:
            case_id, report = self._due
            if case is None or case.id != case_id:
                self._due = None
            elif not (case.stale or (case.searching and report is case_sentences.neighbours)):
                self._report(case, report)

    def _command(self, intent: Intent, heard: Heard) -> None:
        if intent.name == "done":
            return self._end_review()
        if intent.name == "no":
            raise StationError(self._phrases.reply("say_the_class"))
        case = self._store.cases.current()
        if COMMANDS[intent.name].of_case:
            case = self._case()
            spoken_at = time.time() - (time.monotonic() - heard.start)
            if self._store.cases.current_since() > spoken_at and case.name != self._opened:
                raise StationError(self._phrases.reply("other_case"))
        request = Request(intent.name, case.name if case else None, intent.value or None)
        questions = questions_before(request, heard.unclear, self._store, self._phrases)
        return self._answer(Question(request, questions), True, heard)

    def _answer(self, question: Question, yes: bool, heard: Heard) -> None:
        if not yes:
            self._decline(question)
        elif question.later:
            self._due, self._question = None, Question(question.request, question.later[1:])
            self._mouth.say(self._phrases.aloud(question.later[0]), deaf=True)
        else:
            question.request.moment = heard.end - VIEW_BEFORE_END_S
            self._carry_out(question.request)

    def _decline(self, question: Question) -> None:
        self._say(self._phrases.reply("not_signed" if question.request.name == "sign" else "not_done"))

    def _carry_out(self, request: Request) -> None:
        name, command = request.name, COMMANDS[request.name]
        if command.owner == "voice":
            self.obey(name)
            return
        reply, self._due = self._send(request), None
        if name in QUEUES and reply.case:
            self._review = Review(Intent(name, request.value or ""), reply.case, 0)
        elif name in ENDED_BY:
            self._review = None
        if name == "capture" and reply.field:
            self._announce(reply.field)
        elif name == "similar":
            self._due = self._case().id, case_sentences.neighbours
        elif name == "sign":
            self._say(self._phrases.reply("signed", label=request.value))
        elif command.argument == "case" and reply.case:
            self._opened = reply.case
            self._say(self._phrases.reply("case", case=self._phrases.spell(reply.case)))
        elif name in self._phrases.replies:
            self._say(self._phrases.reply(name, value=request.value or ""))
        else:
            self._say(sentence(reply.text))

    def _end_review(self) -> None:
        self._review = None
        self._say(self._phrases.reply("review_ended"))

    def _announce(self, field_id: int, report: Report | None = None) -> None:
        if field_id > self._announced and (field := self._store.fields.get(field_id)):
            self._announced = field_id
            self._due = field.case_id, report or partial(case_sentences.field_report, field_id)

    def _new_flags(self, _: Phrases, record: CaseRecord) -> str:
        """A survey keeps too many fields to announce each."""
        new = [flag for flag in record.flags if (record.case.id, flag.name) not in self._flags_said]
        self._flags_said |= {(record.case.id, flag.name) for flag in new}
        return " ".join(sentence(flag.text) for flag in new)

    def _report(self, case: Case, report: Report) -> str:
        """A result that is out of date is never spoken."""
        record = read_record(self._store, case.name)
        self._due = (case.id, report) if record.updating else None
        if record.updating:
            return self._say(self._phrases.reply("pending"))
        return self._say(report(self._phrases, record) if record.fields else self._phrases.reply("no_fields"))

    def _case(self) -> Case:
        if case := self._store.cases.current():
            return case
        raise StationError(self._phrases.reply("no_case"))

    def _say(self, text: str) -> str:
        if text:
            self._question, self._last_reply = None, text
            # In a review the reply holds class names, which would be commands.
            self._mouth.say(self._phrases.aloud(text), deaf=bool(self._review))
        return text
