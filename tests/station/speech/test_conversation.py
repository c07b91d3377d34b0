"""The conversation on a real store, with the cases service's own handlers and a clock of its own."""

import time

import msgspec
import pytest

from services.cases import HANDLERS
from station.bus.messages import Request
from station.speech.conversation import Conversation
from station.speech.grammar import Intent
from station.speech.listener import Heard
from station.speech.phrases import load_phrases
from station.speech.turns import Turns
from station.speech.wire import News
from station.store.cases import Verdict
from station.workflows.assessment import Assessment


class Desk:
    def __init__(self, store):
        self.store, self.orders, self.now = store, [], time.monotonic() + 1
        self.turns = Turns(self.orders.append, lambda _: None, ["station"])
        self.conversation = Conversation(store, self.send, load_phrases("en"), self.turns)

    def send(self, request):
        return HANDLERS[request.name](self.store, msgspec.structs.replace(request, user="pathologist"))

    def say(self, name, value="", after_s=1):
        """Gives the tones and replies."""
        self.now += after_s
        count = len(self.orders)
        self.conversation.hear(Heard(start=self.now, end=self.now + 0.5, intent=Intent(name, value)))
        return [order.tone or order.text for order in self.orders[count:]]

    def finish_reply(self):
        self.turns.notice(News("finished", self.now, self.orders[-1].id))

    def assess(self, label):
        self.store.cases.save_verdict(self.case, Verdict(Assessment(label=label), "default", "1"))

    @property
    def case(self):
        return self.store.cases.current()


@pytest.fixture
def desk(station):
    desk = Desk(station.store)
    assert desk.say("new_case", "B20") == ["heard", "Case bravo two zero."]
    desk.assess("low grade")
    return desk


@pytest.fixture
def asked(desk):
    assert desk.say("sign") == ["heard", "refused", "Say the diagnosis first."]
    desk.say("diagnosis", "high grade")
    assert desk.say("sign") == ["heard", "Sign case bravo two zero as high grade?"]
    return desk


def test_yes_signs_what_was_read_back(asked):
    asked.finish_reply()
    asked.send(Request("diagnosis", "B20", "typed meanwhile"))
    assert asked.say("yes") == ["heard", "Signed as high grade."]
    assert (asked.case.state, asked.case.diagnosis) == ("signed", "high grade")


def test_yes_means_nothing_until_the_read_back_has_been_heard(asked):
    assert asked.say("yes") == []
    assert asked.case.state == "open"


def test_the_question_expires(asked):
    asked.finish_reply()
    assert asked.say("yes", after_s=10.5) == []
    asked.conversation.tick(asked.now)
    assert (asked.orders[-1].text, asked.case.state) == ("Not signed.", "open")


@pytest.mark.parametrize("instead", ["no", "grade", "repeat"])
def test_anything_else_withdraws_the_question(asked, instead):
    asked.finish_reply()
    asked.say(instead)
    asked.finish_reply()
    assert asked.say("yes") == []
    assert asked.case.state == "open"


def test_a_case_that_changed_after_the_read_back_is_not_signed(asked):
    asked.finish_reply()
    asked.store.cases.revise(asked.case.id)
    asked.assess("high grade")
    assert "refused" in asked.say("yes")
    assert asked.case.state == "open"


def test_a_stale_suggestion_is_never_spoken(desk):
    desk.store.cases.revise(desk.case.id)
    assert desk.say("grade") == ["heard", "Still measuring."]
    desk.assess("high grade")
    desk.conversation.tick(desk.now)
    assert desk.say("repeat") == ["heard", "Suggests high grade."]


def test_a_command_spoken_before_the_case_changed_is_refused(desk):
    desk.send(Request("new_case", value="typed"))
    assert "refused" in desk.say("diagnosis", "high grade", after_s=-10)
    assert desk.case.draft is None


def test_asleep_it_hears_only_wake_up_and_the_pedal(desk):
    desk.say("sleep")
    assert desk.say("grade") == []
    desk.conversation.obey("listen")
    desk.now = time.monotonic()
    assert desk.say("grade") == ["heard", "Suggests low grade."]
    assert desk.say("grade") == []
    assert desk.say("wake_up") == ["heard", "Listening."]


@pytest.mark.parametrize(
    ("text", "question", "speech_since", "deaf"),
    [
        ("Field 2.", False, 10.2, True),  # a loudspeaker
        ("Field 2.", False, 11.0, False),  # a headset, and the person interrupts
        ("Sign?", True, None, True),
        ("Diagnosis Station capture.", False, None, True),
    ],
)
def test_it_is_deaf_to_its_own_voice(text, question, speech_since, deaf):
    turns = Turns(lambda _: None, lambda _: None, ["station"])
    turns.say(text, question)
    turns.notice(News("started", 10, 1))
    assert turns.is_deaf(11.5, speech_since) == deaf
    turns.notice(News("finished", 12, 1))
    assert (turns.is_deaf(12.1, None), turns.is_deaf(12.5, None)) == (deaf, False)
