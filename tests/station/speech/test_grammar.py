import random

import pytest

from station.bus.commands import COMMANDS
from station.errors import StationError
from station.shipped import CONFIG
from station.speech.grammar import END, START, Grammar, Intent
from station.speech.phrases import load_phrases

ENGLISH = (CONFIG / "phrases/en.yaml").read_text()
CLASSES = ["High-Grade", "CLL", "PUNLMP", "grade 2", "G3", "pT1a", "Grade IV", "HER2+", "ig"]


@pytest.fixture(scope="module")
def grammar():
    return Grammar(load_phrases("en"), CLASSES)


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("capture", Intent("capture")),
        ("new case bravo two dash zero x-ray", Intent("new_case", "B2-0X")),
        ("cell two hundred and forty one", Intent("cell", "241")),
        ("cell two four one", Intent("cell", "241")),
        ("find similar by shape size and color", Intent("similar", "shape,area,colour")),
        ("objective a hundred", Intent("objective", "100")),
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


def test_words_that_two_classes_share_mean_neither():
    grammar = Grammar(load_phrases("en"), ["grade 2", "grade II", "benign"])
    assert grammar.parse(("station", "diagnosis", "grade", "two"), "command") is None
    assert grammar.unsayable(lambda _: True) == ["grade II"]


@pytest.mark.parametrize("mode", ["command", "answer", "pedal"])
def test_every_path_through_the_graph_can_be_parsed(grammar, mode):
    arcs, choose, names = grammar.graph(mode, lambda word: word != "nuclei"), random.Random(0), set()
    leaving = {state: [arc for arc in arcs if arc.source == state] for state in {arc.source for arc in arcs}}
    for _ in range(4000):
        state, words = START, ()
        while state != END:
            arc = choose.choice(leaving[state])
            state, words = arc.target, words + (arc.word,) * bool(arc.word)
        assert "nuclei" not in words
        names.add(grammar.parse(words, mode).name)
    assert names & set(COMMANDS) == set(grammar.phrases.commands)


def own_phrases(folder, old, new):
    assert old in ENGLISH
    (folder / "phrases").mkdir()
    (folder / "phrases/en.yaml").write_text(ENGLISH.replace(old, new))
    return load_phrases("en", folder)


def test_a_laboratorys_file_outranks_the_shipped_one(tmp_path):
    grammar = Grammar(own_phrases(tmp_path, "[station]", "[Hello  Scope]"), [])
    assert grammar.parse(("hello", "scope", "undo"), "command") == Intent("undo")
    assert grammar.parse(("station", "undo"), "command") is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("  help: [help]", "  delete: [bin it]", "signed records"),
        ("  help: [help]", "  amend: ['amend {class}']", "signed records"),
        ("  help: [help]", "  note: ['note {text}']", "free text"),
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
