"""A case's life through the real daemon."""

import itertools
import sqlite3
import time
from contextlib import closing

import pytest

from station.bus.client import OutcomeUnknown
from station.bus.commands import COMMANDS
from station.bus.messages import Request
from station.errors import StationError
from station.imaging.decode import read_picture
from station.imaging.encode import encode_png
from tests.running import draw_field, until

names = (f"C-{number}" for number in itertools.count(1))


@pytest.fixture
def case(daemon):
    return daemon.send("new_case", next(names)).case


@pytest.fixture
def field(tmp_path):
    return draw_field(tmp_path / "field.png")


@pytest.mark.parametrize("label", ["low grade", "high grade"])
def test_a_captured_field_is_measured_and_graded(daemon, case, tmp_path, label):
    daemon.capture(*draw_field(tmp_path / "field.png", label))
    view = daemon.record()
    assert view.assessment.label == label
    assert view.assessment.count == view.fields[0].count > 30
    assert len(view.assessment.neighbours) == 8
    assert view.model == daemon.store.models.active("tissue", "default").id


def test_events_follow_the_field(daemon, case, field):
    with closing(daemon.client.follow(idle_s=0.2)) as events:
        while next(events):  # the first silence shows that it has subscribed
            pass
        field_id = daemon.capture(*field).field
        topics = []
        while "case.assessed" not in topics:
            if (event := next(events)) and event.field == field_id:
                topics.append(event.topic)
    assert sorted(topics) == ["case.assessed", "field.captured", "field.measured", "field.segmented"]


def test_a_repeated_or_overlapping_field_counts_nothing_twice(daemon, case, tmp_path):
    wide, mpp = draw_field(tmp_path / "wide.png", size=(800, 384))
    rgb = read_picture(wide).rgb
    for name, part in {"left": rgb[:, :512], "right": rgb[:, 288:]}.items():
        (tmp_path / f"{name}.png").write_bytes(encode_png(part))
        daemon.capture(tmp_path / f"{name}.png", mpp)
    halves = daemon.record().assessment.count
    assert "repeats field 1" in daemon.capture(tmp_path / "left.png", mpp).text
    assert daemon.record().assessment.count == halves
    daemon.send("new_case", next(names))
    daemon.capture(wide, mpp)
    assert halves == pytest.approx(daemon.record().assessment.count, rel=0.03)


def test_edits_apply_at_once_and_undo_in_order(daemon, case, field):
    field_id = daemon.capture(*field).field
    whole = daemon.record().assessment.count
    nucleus = int(daemon.store.fields.measurements(field_id).ids[5])
    daemon.send("cell", str(nucleus))
    daemon.send("exclude")
    view = daemon.record()
    assert (view.assessment.count, view.fields[0].tally.excluded) == (whole - 1, [nucleus])
    daemon.send("region", "0,0,256,384")
    assert 0 < daemon.record().assessment.count < whole * 0.7
    for expected in (whole - 1, whole, 0):
        daemon.send("undo")
        assert daemon.record().assessment.count == expected
    with pytest.raises(StationError, match="nothing to undo"):
        daemon.send("undo")


def test_next_and_previous_walk_fields_then_cells(daemon, case, field, tmp_path):
    first = daemon.capture(*field).field
    second = daemon.capture(*draw_field(tmp_path / "other.png", seed=7)).field
    daemon.record()
    assert daemon.send("previous").field == first
    with pytest.raises(StationError, match="no previous field"):
        daemon.send("previous")
    daemon.send("cell", str(daemon.store.fields.measurements(first).ids.max()))
    assert daemon.send("next").field == second
    assert daemon.record().case.query.object == daemon.store.fields.measurements(second).ids.min()


def test_a_blurred_field_is_kept_and_left_out_until_a_person_includes_it(daemon, case, field, tmp_path):
    import cv2

    blurred = tmp_path / "blurred.png"
    blurred.write_bytes(encode_png(cv2.GaussianBlur(read_picture(field[0]).rgb, (0, 0), 1.2 / field[1])))
    assert "left out: out of focus" in daemon.capture(blurred, field[1]).text
    view = daemon.record()
    assert (len(view.fields), view.assessment.count, view.assessment.label) == (1, 0, None)
    assert "out of focus" in view.assessment.reason
    daemon.send("include_field")
    assert daemon.record().assessment.count > 0


def test_a_field_after_undo_has_a_new_id_and_its_own_result(daemon, case, tmp_path):
    first = daemon.capture(*draw_field(tmp_path / "a.png", "high grade")).field
    daemon.record()
    daemon.send("undo")
    assert daemon.capture(*draw_field(tmp_path / "b.png", "low grade")).field > first
    view = daemon.record()
    assert ([field.number for field in view.fields], view.assessment.label) == ([1], "low grade")


def test_a_command_for_a_case_that_is_no_longer_current_is_refused(daemon, case, field):
    picture = daemon.store.pictures.put(field[0].read_bytes())
    daemon.send("new_case", next(names))
    with pytest.raises(StationError, match="no longer the current case"):
        daemon.send("capture", case=case, picture=picture)
    assert daemon.record().fields == daemon.record(case).fields == []


def test_a_retry_does_not_bring_back_an_undone_capture(daemon, case, field):
    request = Request("capture", case, picture=daemon.store.pictures.put(field[0].read_bytes()), id="once")
    reply = daemon.client.send(request, 30)
    daemon.send("undo")
    assert daemon.client.send(request, 30) == reply
    assert daemon.record().fields == []


def test_a_command_that_timed_out_is_never_applied(daemon, case):
    with daemon.store.db.transaction(), pytest.raises(OutcomeUnknown, match="outcome unknown"):
        daemon.client.send(Request("note", case, "too late"), timeout_s=1)
    daemon.send("diagnosis", "low grade")  # answered after the note has had its turn
    assert daemon.record().case.note is None


def test_signing_waits_for_fields_and_freezes_what_the_signer_saw(daemon, case, field):
    with daemon.paused("features"):
        daemon.capture(*field)
        with pytest.raises(StationError, match="still being assessed"):
            daemon.send("sign", "high grade")
    shown = daemon.record()
    with pytest.raises(StationError, match="changed since it was shown"):
        daemon.send("sign", "high grade", revision=shown.case.revision - 1)
    daemon.send("sign", "Low-Grade", revision=shown.case.revision, user="A. Signer")
    for name in ("undo", "exclude", "sign"):
        with pytest.raises(StationError, match="is signed"):
            daemon.send(name, "low grade" if name == "sign" else None)
    daemon.send("train")
    until(lambda: not daemon.store.models.training_due("tissue"))
    signed = daemon.record(case)
    assert daemon.store.models.active("tissue", "default").id > shown.model
    assert signed.assessment == shown.assessment
    assert (signed.case.suggestion, signed.case.diagnosis) == ("high grade", "low grade")
    assert signed.signings[0].user == "A. Signer"


def test_amending_needs_a_reason_and_the_trail_cannot_be_rewritten(daemon, case):
    daemon.record()
    daemon.send("sign", "low grade")
    with pytest.raises(StationError, match="reason for the amendment is missing"):
        daemon.send("amend", "high grade")
    daemon.send("amend", "high grade", reason="deeper sections")
    assert [each.diagnosis for each in daemon.record().signings] == ["low grade", "high grade"]
    assert [entry.action for entry in daemon.store.journal.history(case)] == ["new_case", "sign", "amend"]
    for sql in ("DELETE FROM audit", "UPDATE audit SET user = 'x'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            daemon.store.db.run(sql)


def test_a_promoted_case_is_learnt_follows_amendments_and_leaves_with_its_case(daemon, case, tmp_path):
    store = daemon.store
    picture = store.fields.get(daemon.capture(*draw_field(tmp_path / "own.png", seed=555)).field).picture
    with pytest.raises(StationError, match="only a signed case"):
        daemon.send("promote")
    case_id, before = daemon.record().case.id, store.models.active("tissue", "default").cases
    daemon.send("sign", "high grade")
    daemon.send("promote")
    daemon.send("new_case", next(names))
    daemon.capture(*draw_field(tmp_path / "during.png"))  # training does not stall it
    assert daemon.record().assessment.label == "high grade"
    until(lambda: store.models.active("tissue", "default").cases == before + 1)
    daemon.send("amend", "low grade", case=case, reason="review")
    assert [reference.label for reference in store.references.from_case(case_id)] == ["low grade"]
    daemon.send("delete", case=case, reason="a duplicate")
    assert store.cases.find(case) is None
    assert not store.pictures.path(picture).exists()
    assert {record.cases for record in store.models.all("tissue")} == {before}
    assert store.models.active("tissue", "default")
    until(lambda: not store.models.training_due("tissue"))
    assert store.models.active("tissue", "default").cases == before


def test_deleting_a_case_keeps_a_picture_that_another_uses(daemon, case, field):
    picture = daemon.store.fields.get(daemon.capture(*field).field).picture
    daemon.send("new_case", next(names))
    daemon.capture(*field)
    daemon.send("delete", case=case)
    assert daemon.store.pictures.read(picture) == field[0].read_bytes()


def test_a_damaged_picture_fails_its_field_and_retry_mends_it(daemon, case, field):
    with daemon.paused("segmentation"):
        stored = daemon.store.fields.get(daemon.capture(*field).field)
        daemon.store.pictures.path(stored.picture).write_bytes(b"rot")
    assert "damaged" in daemon.record().fields[0].error
    daemon.store.pictures.put(field[0].read_bytes())
    daemon.send("retry")
    assert daemon.record().assessment.label == "high grade"


def test_a_long_wait_for_the_lock_is_no_hang(daemon, case, field):
    pids = [service.pid for service in daemon.client.status().services]
    with daemon.paused("segmentation"):
        daemon.capture(*field)
        daemon.store.db.run("BEGIN IMMEDIATE")
    until(lambda: "locked" in daemon.client.status().of("segmentation").detail)
    time.sleep(6)
    daemon.store.db.run("ROLLBACK")
    assert daemon.record().assessment.label == "high grade"
    assert [service.pid for service in daemon.client.status().services] == pids


@pytest.mark.parametrize("value", [None, "", "-1", "9" * 40, "1,2", "\x1b[2J", "x" * 20_000])
def test_every_command_refuses_a_bad_value_in_words(daemon, case, field, value):
    daemon.capture(*field)
    daemon.record()
    for name, command in COMMANDS.items():
        if command.argument and command.owner != "voice":
            try:
                daemon.send(name, value)
            except StationError as refusal:
                assert "see the log" not in str(refusal) and "not a command" not in str(refusal), name


def test_the_log_names_no_case(daemon):
    log = daemon.log.read_text()
    assert "every service is ready" in log
    assert "C-" not in log and ".png" not in log and ".py:" not in log
