"""The conversation on a real store, with the cases service's own handlers and a clock of its own."""

import time

import msgspec
import pytest

from station.bus.messages import Event, Reply
from station.speech.conversation import Conversation
from station.speech.grammar import Intent
from station.speech.listener import Heard
from station.speech.phrases import load_phrases
from station.speech.turns import Turns
from station.speech.wire import News
from station.workflows.assessment import Exhibit, FieldResult, Flag, Gallery, ObjectResult, Quantity
from tests.desk import Desk


class SpokenDesk(Desk):
    def __init__(self, store):
        super().__init__(store)
        self.orders, self.to_the_camera, self.now = [], [], time.monotonic() + 1
        self.turns = Turns(self.orders.append, lambda _: None, ["station"])
        self.conversation = Conversation(store, self.send, load_phrases("en"), self.turns)

    def send(self, request):
        if request.name in ("blank", "objective"):
            self.to_the_camera.append(request)
            return Reply("Done")
        given = ("case", "field", "object", "revision", "override", "step", "confirmed")
        return self.do(request.name, request.value, **{key: getattr(request, key) for key in given})

    def say(self, name, value="", after_s=1, unclear=""):
        """Gives the tones and replies."""
        self.now = max(self.now, time.monotonic()) + after_s
        count, intent = len(self.orders), Intent(name, value)
        self.conversation.hear(Heard(start=self.now, end=self.now + 0.5, intent=intent, unclear=unclear))
        return [order.tone or order.text for order in self.orders[count:]]

    def finish_reply(self):
        self.turns.notice(News("finished", self.now, self.orders[-1].id))

    def answer(self, word):
        self.finish_reply()
        return self.say(word)[-1]

    def assess(self, label=None, **members):
        """What the workflow said, with these changes."""
        self.record()
        verdict = self.store.cases.verdict(self.case)
        blank = {"flags": [], "warnings": [], "fields": [], "headline": None, "reason": None}
        verdict.assessment = msgspec.structs.replace(verdict.assessment, label=label, **blank | members)
        self.store.cases.save_verdict(self.case, verdict)

    @property
    def case(self):
        return self.store.cases.current()


@pytest.fixture
def desk(station):
    desk = SpokenDesk(station.store)
    desk.do("new_case", "B20", patient="7")
    desk.field = desk.capture()
    desk.assess("low grade")
    return desk


@pytest.fixture
def asked(desk):
    assert desk.say("sign") == ["heard", "refused", "Say the diagnosis first."]
    desk.say("diagnosis", "high grade")
    question = desk.say("sign")[-1]
    assert question.startswith(f"Patient seven. {desk.record().count_text}.")
    assert question.endswith("only by an amendment. Sign case bravo two zero as high grade?")
    return desk


def test_a_case_is_made_or_opened_only_once_its_id_is_confirmed(desk):
    assert desk.say("new_case", "B29") == ["heard", "Start case bravo two nine?"]
    assert desk.answer("no") == "Nothing was done." and not desk.store.cases.find("B29")
    desk.say("new_case", "B295")
    assert desk.answer("yes") == "Case bravo two nine five." and desk.case.name == "B295"
    assert desk.say("open_case", "B21")[-1] == "There is no case bravo two one."
    assert desk.say("new_case", "B20")[-1].startswith("Case bravo two zero exists")
    assert desk.say("open_case", "B20")[-1] == "Open case bravo two zero?" and desk.case.name == "B295"
    assert desk.answer("yes") == "Case bravo two zero."


def test_a_command_with_a_question_asks_it(desk):
    assert desk.say("blank")[-1].endswith("corrected by it. Take this view as blank glass?")
    assert not desk.to_the_camera
    desk.answer("yes")
    assert [(each.name, each.confirmed) for each in desk.to_the_camera] == [("blank", True)]


def test_an_unclear_command_waits_for_a_yes_and_keeps_its_target(desk):
    first, second = desk.ids(desk.field)[:2]
    desk.do("cell", str(first))
    assert desk.say("exclude", unclear="exclude") == ["heard", "Did you say exclude?"]
    assert desk.record().fields[0].tally.excluded == []
    desk.do("cell", str(second))
    desk.answer("yes")
    assert desk.record().fields[0].tally.excluded == [first]


def test_undo_says_what_it_takes_back_and_redo_returns_it(desk):
    assert desk.say("undo", unclear="undo")[-1] == "Undo the capture of field 1?"
    desk.do("note", "typed meanwhile")
    assert "has changed" in desk.answer("yes") and desk.case.note
    assert desk.say("undo")[-1] == "Undid the note." and not desk.case.note
    assert desk.say("redo")[-1] == "Redid the note." and desk.case.note


def test_flags_and_every_note_are_spoken_and_no_hidden_score_is(desk):
    desk.assess(
        reason="the library is too small",
        scores={"high grade": 0.97},
        flags=[Flag("blasts", "3 blasts")],
        warnings=["first", "second"],
        fields=[FieldResult(desk.field, 5, flag="it is folded")],
        quantities={
            "area": Quantity(title="Median area", value=41.26, unit="µm²", normal=(20, 40)),
            "none": Quantity(title="Basophils", value=0, unit="%", of_class="basophil"),
            "unknown": Quantity(title="Polarity", value=None),
        },
    )
    notes = "Note: First. Note: Second."
    assert desk.say("grade")[-1] == f"3 blasts. No decision: the library is too small. {notes}"
    assert desk.say("measurements")[-1] == f"3 blasts. Median area 41.3 square microns, high. {notes}"
    assert desk.say("how_many")[-1].startswith("3 blasts. ")
    desk.conversation.notice(Event("field.captured", field=desk.field))
    desk.conversation.tick(desk.now)
    report = desk.orders[-1].text
    assert report.startswith("3 blasts. Field 1, ") and report.endswith(f"it is folded. No decision. {notes}")
    assert desk.say("sign", "low grade")[-1].startswith("3 blasts. ")


def test_a_survey_speaks_only_of_flags_and_of_each_once(desk):
    for x_um in (500, 1000):
        field = desk.capture(x_um)
        desk.assess(flags=[Flag("blasts", "3 blasts")])
        desk.conversation.notice(Event("field.captured", field=field, values={"survey": True}))
        desk.conversation.tick(desk.now)
    assert [order.text for order in desk.orders] == ["3 blasts."]


def doubt(desk):
    ids = desk.ids(desk.field)[:3]
    desk.assess(
        objects=[ObjectResult(desk.field, each, "other", review="it is unlike the rest") for each in ids]
    )
    return ids


def test_doubtful_cells_are_reviewed_with_no_wake_word_between_them(desk):
    ids = doubt(desk)
    assert desk.conversation.mode_at(desk.now) == "command"
    assert desk.say("next_doubtful")[-1].startswith(f"Field 1, nucleus {ids[0]}: other")
    assert desk.conversation.mode_at(desk.now + 5) == "review"
    assert desk.say("no")[-1] == "Say its class."
    desk.say("reclassify", "stromal")
    desk.say("next")
    desk.say("yes")
    decisions = desk.record().fields[0].tally.decisions
    assert {key: each.label for key, each in decisions.items()} == {ids[0]: "stromal", ids[1]: "other"}
    assert desk.say("done")[-1] == "Review ended." and desk.say("yes") == []


def test_candidates_are_answered_yes_or_no(desk):
    ids = desk.ids(desk.field)[:2]
    desk.assess(galleries=[Gallery("Candidates", [Exhibit(desk.field, each) for each in ids], "mitosis")])
    for name, value in [("next_marked", "mitosis"), ("yes", ""), ("next", ""), ("no", "")]:
        assert "refused" not in desk.say(name, value)
    assert desk.record().fields[0].tally.marks == {"mitosis": {ids[0]: True, ids[1]: False}}


@pytest.mark.parametrize("idle", [True, False])
def test_a_review_ends_when_it_is_left_or_the_case_changes(desk, idle):
    doubt(desk)
    desk.say("next_doubtful")
    if not idle:
        desk.do("new_case", "other")
    desk.conversation.tick(desk.now + 61 * idle)
    assert (desk.orders[-1].text, desk.conversation.mode_at(desk.now)) == ("Review ended.", "command")


def test_signing_unreviewed_cells_takes_a_yes_of_its_own(desk):
    doubt(desk)
    assert "not reviewed. Do you take it upon yourself" in desk.say("sign", "low grade")[-1]
    assert desk.answer("yes").endswith("as low grade?") and desk.case.state == "open"
    desk.answer("yes")
    assert "not reviewed" in desk.record().signings[0].override


def test_dictation_is_marked_until_it_is_read(desk):
    desk.say("dictate", "The margin is clear.")
    assert (desk.case.note, desk.case.dictated) == ("The margin is clear.", True)


def test_yes_signs_what_was_read_back(asked):
    asked.finish_reply()
    asked.do("diagnosis", "typed meanwhile")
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
    desk.do("new_case", "typed")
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
    ("text", "always", "speech_since", "deaf"),
    [
        ("Field 2.", False, 10.2, True),  # a loudspeaker
        ("Field 2.", False, 11.0, False),  # a headset, and the person interrupts
        ("Sign?", True, None, True),
        ("Diagnosis Station capture.", False, None, True),
    ],
)
def test_it_is_deaf_to_its_own_voice(text, always, speech_since, deaf):
    turns = Turns(lambda _: None, lambda _: None, ["station"])
    turns.say(text, always)
    turns.notice(News("started", 10, 1))
    assert turns.is_deaf(11.5, speech_since) == deaf
    turns.notice(News("finished", 12, 1))
    assert (turns.is_deaf(12.1, None), turns.is_deaf(12.5, None)) == (deaf, False)
