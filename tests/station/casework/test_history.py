"""No key destroys work."""

import random
from contextlib import suppress

import pytest

from station.bus.commands import COMMANDS, NEVER
from station.errors import StationError
from station.record.objects import read_objects

SMEAR = {"size": (720, 540), "label": "MCL"}


def seen(record):
    fields = [(each.id, each.number, each.region, each.tally) for each in record.fields]
    return fields, record.case.note, record.case.dictated, record.case.draft, record.assessment.count


def test_whatever_cannot_be_undone_asks_first():
    for command in COMMANDS.values():
        assert (command.undone_by == NEVER) == bool(command.question), command.name
        assert command.undone_by in (None, NEVER, *COMMANDS), command.name
    keys = [command.key for command in COMMANDS.values() if command.key]
    assert len(keys) == len(set(keys))


def test_undo_takes_back_the_note_and_not_the_field(desk):
    desk.capture()
    desk.do("note", "first")
    desk.do("note", "second")
    offer = desk.record().undo
    assert offer.text == "Undo the note"
    assert desk.do("undo", step=offer.step).text == "Undid the note"
    with pytest.raises(StationError, match="would now act on the note"):
        desk.do("undo", step=offer.step)  # the second click of a double click
    record = desk.record()
    assert (record.case.note, len(record.fields), record.redo.text) == ("first", 1, "Redo the note")


@pytest.mark.parametrize("seed", range(3))
def test_undo_retraces_any_work_and_redo_repeats_it(desk, seed):
    chance, states = random.Random(seed), [seen(desk.record())]
    while len(states) < 9:
        name = chance.choice(
            ["capture", "exclude", "exclude_field", "region", "note", "dictate", "diagnosis", "mark"]
        )
        values = {"region": f"0,0,{chance.randint(100, 250)},150", "exclude_field": None, "mark": None}
        with suppress(StationError):
            if name == "capture":
                desk.capture(x_um=chance.choice([0, 30, 500]))
            elif name in ("exclude", "mark"):
                field = chance.choice(desk.record().fields or [None])
                desk.do(name, field=field and field.id, object=field and chance.choice(desk.ids(field.id)))
            else:
                desk.do(name, values.get(name, f"words {len(states)}"))
            states.append(seen(desk.record()))
    for command, expected in [
        *(("undo", each) for each in states[-2::-1]),
        *(("redo", each) for each in states[1:]),
    ]:
        desk.do(command)
        assert seen(desk.record()) == expected
    with pytest.raises(StationError, match="nothing to redo"):
        desk.do("redo")


def test_a_removed_field_comes_back_until_signing_and_counts_nothing_twice(desk):
    first = desk.capture()
    alone = desk.record().assessment.count
    desk.do("undo")
    desk.capture()
    assert desk.record().redo is None
    assert desk.do("restore").text == "Field 1 is back"
    record = desk.record()
    assert ([each.number for each in record.fields], record.assessment.count) == ([1, 2], alone)
    desk.do("undo")
    assert [each.id for each in desk.record().removed] == [first]
    desk.do("sign", "anything")
    assert desk.store.fields.removed(desk.record().case) == []


def test_a_slip_changes_nothing(desk):
    desk.capture()
    before = seen(desk.record())
    with pytest.raises(StationError, match="choose a nucleus first"):
        desk.do("exclude")
    with pytest.raises(StationError, match="8×2 pixels"):
        desk.do("region", "40,40,8,2")
    with pytest.raises(StationError, match="did you mean 'stromal'"):
        desk.do("reclassify", "stromel", object=desk.ids(before[0][0][0])[0])
    with pytest.raises(StationError, match="not by attribute"):
        desk.do("similar", "colour")
    assert seen(desk.record()) == before


@pytest.mark.parametrize("through", [0, 1], ids=["the earlier field", "the later field"])
def test_a_nucleus_that_two_fields_show_is_excluded_in_both(desk, through):
    fields = desk.capture(), desk.capture()
    whole, nucleus = desk.record().assessment.count, desk.ids(fields[through])[3]
    desk.do("exclude", field=fields[through], object=nucleus)
    assert desk.record().assessment.count == whole - 1
    assert desk.record().changes == ["1 nucleus excluded"]
    desk.do("include", field=fields[1 - through], object=nucleus)
    assert desk.record().assessment.count == whole


def test_a_field_that_its_scale_keeps_out_is_not_shown_as_counted(desk):
    desk.capture()
    desk.capture(seed=2, scaled=False)
    record = desk.record()
    assert sum(field.tally.counted for field in record.fields) == record.assessment.count
    assert "scale" in record.fields[1].left_out and record.fields[1].summary == "left out"


def test_a_correction_is_the_persons(desk):
    field = desk.capture()
    first, second = desk.ids(field)[:2]
    before = read_objects(desk.store, record := desk.record(), record.fields[0]).objects
    desk.do("reclassify", "Other", objects=[(field, first)])
    desk.do("accept", objects=[(field, second)])
    changed, accepted, *rest = read_objects(desk.store, record := desk.record(), record.fields[0]).objects
    assert (changed.type, changed.decided_by, changed.changed_from) == ("other", "person", before[0].type)
    assert (accepted.type, accepted.decided_by, accepted.changed_from) == (before[1].type, "person", None)
    assert {each.decided_by for each in rest} == {"station"}
    assert record.changes == [f"1 nucleus changed from {before[0].type} to other", "1 nucleus accepted"]


def test_the_library_follows_a_confirmed_cell(desk):
    desk.do("new_case", "S-1", workflow="smear")
    field = desk.capture(**SMEAR)
    cell = {"field": field, "object": desk.ids(field)[0]}

    def library():
        return desk.store.references.classes("smear")

    for slip in ("neutrophl", "unidentified"):
        with pytest.raises(StationError, match=r"not a class|cannot be a class"):
            desk.do("confirm", slip, **cell)
    steps = [
        ("confirm", "Neutrophil", {"neutrophil": 1}),
        ("confirm", "monocyte", {"monocyte": 1}),
        ("undo", None, {"neutrophil": 1}),
        ("reclassify", "basophil", {"basophil": 1}),
        ("reclassify", "unidentified", {}),
        ("undo", None, {"basophil": 1}),
        ("exclude", None, {}),
        ("undo", None, {"basophil": 1}),
        ("undo", None, {"neutrophil": 1}),
        ("undo", None, {}),
        ("redo", None, {"neutrophil": 1}),
    ]
    for name, value, expected in steps:
        desk.do(name, value, **cell)
        assert library() == expected, (name, value)
    desk.do("confirm", "hairy cell", new_class=True, **cell)
    assert library() == {"hairy cell": 1}


def test_a_rectangle_round_a_cell_leaves_the_others_counted(desk):
    desk.do("new_case", "S-2", workflow="smear")
    field = desk.capture(**SMEAR)
    before = desk.record().assessment.count
    x, y, width, height = desk.store.fields.measurements(field).boxes[0].tolist()
    desk.do("region", f"{x - 5},{y - 5},{width + 10},{height + 10}")
    assert desk.record().assessment.count == before > 1
