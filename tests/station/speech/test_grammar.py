import collections
import random
import shutil
from pathlib import Path

import pytest

from station.bus.commands import COMMANDS
from station.errors import StationError
from station.shipped import CONFIG
from station.speech.grammar import END, NO_COMMAND, START, Grammar, Intent
from station.speech.phrases import load_phrases
from station.speech.vocabulary import Terms

ENGLISH = (CONFIG / "phrases/en.yaml").read_text()
CLASSES = ["High-Grade", "CLL", "PUNLMP", "grade 2", "G3", "pT1a", "Grade IV", "HER2+", "ig"]
TERMS = Terms(
    tuple(CLASSES), ("giant", "NRBC"), ("shape", "area", "colour"), ("bud",), ("2.5", "40", "63", "100x oil")
)


@pytest.fixture(scope="module")
def grammar():
    return Grammar(load_phrases("en"), TERMS)


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("capture", Intent("capture")),
        ("new case bravo two dash zero x-ray", Intent("new_case", "B2-0X")),
        ("cell two hundred and forty one", Intent("cell", "241")),
        ("cell two four one", Intent("cell", "241")),
        ("find similar by shape size and color", Intent("similar", "shape,area,colour")),
        ("objective a hundred", Intent("objective", "100x oil")),
        ("objective two point five", Intent("objective", "2.5")),
        ("objective sixty three", Intent("objective", "63")),
        ("objective sixty", Intent(NO_COMMAND, "There is no objective 60 in the configuration.")),
        ("giant", Intent("reclassify", "giant")),
        ("reclassify as n r b c", Intent("reclassify", "NRBC")),
        ("reclassify as high grade", None),
        ("next bud", Intent("next_marked", "bud")),
        ("diagnosis high grade", Intent("diagnosis", "High-Grade")),
        ("diagnosis c l l", Intent("diagnosis", "CLL")),
        ("diagnosis punlmp", Intent("diagnosis", "PUNLMP")),
        ("diagnosis grade two", Intent("diagnosis", "grade 2")),
        ("diagnosis g three", Intent("diagnosis", "G3")),
        ("diagnosis grade three", Intent("diagnosis", "G3")),
        ("diagnosis p t one a", Intent("diagnosis", "pT1a")),
        ("diagnosis grade four", Intent("diagnosis", "Grade IV")),
        ("diagnosis her two positive", Intent("diagnosis", "HER2+")),
        ("diagnosis immature granulocyte", Intent("diagnosis", "ig")),
        ("diagnosis low grade", None),
        ("capture capture", None),
    ],
)
def test_a_sentence_means_its_command_only_after_the_wake_word(grammar, text, intent):
    assert grammar.parse(("station", *text.split()), "command") == intent
    assert grammar.parse(tuple(text.split()), "command") is None
    assert grammar.parse(tuple(text.split()), "pedal") == intent


def test_yes_is_heard_only_as_an_answer(grammar):
    assert [grammar.parse(("yes",), mode) for mode in ("answer", "command", "pedal")] == [
        Intent("yes"),
        None,
        None,
    ]


def test_a_review_needs_no_wake_word_for_its_own_commands_alone(grammar):
    said = ["giant", "accept", "next bud", "yes", "capture", "sign", "objective forty", "exclude field"]
    assert [bool(grammar.parse(tuple(text.split()), "review")) for text in said] == [True] * 4 + [False] * 4


def test_the_phrase_file_of_the_first_release_still_works(tmp_path):
    (tmp_path / "phrases").mkdir()
    shutil.copy(Path(__file__).with_name("phrases-0.1.0.yaml"), tmp_path / "phrases/en.yaml")
    grammar = Grammar(load_phrases("en", tmp_path), TERMS)
    assert grammar.parse(("station", "objective", "a", "hundred"), "command") == Intent(
        "objective", "100x oil"
    )
    assert grammar.parse(("station", "reclassify", "as", "giant"), "command") == Intent("reclassify", "giant")
    assert grammar.phrases.reply("ask_to_start", case="one") == "Start case one?"


def test_words_that_two_classes_share_mean_neither():
    grammar = Grammar(load_phrases("en"), Terms(("grade 2", "grade II", "benign")))
    assert grammar.parse(("station", "diagnosis", "grade", "two"), "command") is None
    assert grammar.unsayable(lambda _: True) == ["grade II"]


@pytest.mark.parametrize("mode", ["command", "answer", "pedal", "review"])
def test_every_path_through_the_graph_can_be_parsed(grammar, mode):
    arcs, choose, names = grammar.graph(mode, lambda word: word != "nuclei"), random.Random(0), set()
    leaving = {state: [arc for arc in arcs if arc.source == state] for state in {arc.source for arc in arcs}}
    walked = collections.Counter()
    for _ in range(4000):
        state, words = START, ()
        while state != END:
            arc = min(leaving[state], key=lambda arc: walked[arc] + 3 * choose.random())
            walked[arc] += 1
            state, words = arc.target, words + (arc.word,) * bool(arc.word)
        assert "nuclei" not in words
        names.add(grammar.parse(words, mode).name)
    assert mode != "command" or names & set(COMMANDS) == set(grammar.phrases.commands)


def own_phrases(folder, old, new):
    assert old in ENGLISH
    (folder / "phrases").mkdir()
    (folder / "phrases/en.yaml").write_text(ENGLISH.replace(old, new))
    return load_phrases("en", folder)


def test_a_laboratorys_file_outranks_the_shipped_one(tmp_path):
    grammar = Grammar(own_phrases(tmp_path, "[station]", "[Hello  Scope]"), Terms())
    assert grammar.parse(("hello", "scope", "undo"), "command") == Intent("undo")
    assert grammar.parse(("station", "undo"), "command") is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("  help: [help]", "  delete: [bin it]", "signed records"),
        ("  help: [help]", "  amend: ['amend {class}']", "signed records"),
        ("  help: [help]", "  note: ['note {text}']", "free text"),
        ("take a note {text}", "{text} noted", "must end in"),
        ("  help: [help]", "  halp: [help]", "not a command"),
        ("  help: [help]", "  help: [Capture]", "two commands"),
        ("  help: [help]", "  help: []", "length"),
        ("cell {number}", "cell {class}", "{number}"),
        ("Suggests {label}", "Suggests {label.__class__}", "cannot hold"),
        ("  7: [seven]\n", "", "no word for 7"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, old, new, cause):
    with pytest.raises(StationError, match=r"en\.yaml") as refusal:
        own_phrases(tmp_path, old, new)
    assert cause in str(refusal.value)


def test_an_id_is_spelt_a_character_at_a_time(grammar):
    assert grammar.phrases.spell("b20-1") == "bravo two zero dash one"
