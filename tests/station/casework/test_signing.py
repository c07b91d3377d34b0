"""A signature covers what was seen, and a slip in it never changes the grader."""

import pytest

from station.errors import StationError
from station.library.labels import patient_key
from station.library.training import outcome_text, train
from station.support.batch import Workers
from station.workflows.registry import build_workflow


def test_looking_is_no_change_but_writing_is(desk):
    field = desk.capture()
    shown = desk.record().case.revision
    desk.do("field", "1")
    desk.do("cell", str(desk.ids(field)[0]))
    desk.do("diagnosis", "low grade")
    assert (desk.store.cases.current().revision, desk.store.cases.current().stale) == (shown, False)
    desk.do("note", "added by someone else")
    with pytest.raises(StationError, match="changed since it was shown"):
        desk.do("sign", revision=shown)
    desk.do("sign", revision=desk.store.cases.current().revision, user="A. Signer", login="asigner")
    [signing] = desk.record().signings
    assert signing.text.startswith("Signed as low grade by A. Signer (login asigner), 2")
    assert desk.store.journal.history("A-1")[-1].login == "asigner"


def test_the_signer_is_told_of_an_empty_or_short_case(desk):
    assert "empty" in desk.record().before_signing.cautions[0]
    desk.capture()
    ahead = desk.record().before_signing
    assert "short" in ahead.cautions[0] and ahead.summary.startswith("Case A-1, patient P-1: ")


def test_unreviewed_cells_need_an_override_which_is_recorded(desk):
    desk.do("new_case", "S-1", workflow="smear")
    desk.capture(size=(720, 540), label="MCL")
    for corner in ("0,0", "690,510"):  # bare film, which the station cannot name
        desk.do("region", f"{corner},30,30")
    doubtful = [each for group in desk.record().groups for each in group.objects if each.review]
    with pytest.raises(StationError, match=f"{len(doubtful)} doubtful or flagged leukocytes not reviewed"):
        desk.do("sign", "lymphoma")
    desk.do("next_doubtful")
    desk.do("accept")
    assert desk.record().before_signing.override.startswith(f"{len(doubtful) - 1} doubtful")
    desk.do("sign", "lymphoma", override=True)
    assert "not reviewed" in desk.record().signings[0].text


@pytest.mark.parametrize(("name", "typed"), [("Б-12", "б-12"), ("é1", "E\u03011"), ("Straße-7", "STRASSE-7")])
def test_ids_match_whatever_their_case(desk, name, typed):
    desk.do("new_case", name)
    with pytest.raises(StationError, match="exists already"):
        desk.do("new_case", typed)
    assert desk.do("open_case", typed).case == name
    assert len(desk.store.journal.history(typed)) == 2
    assert patient_key(name, "") == patient_key(typed, "")


def test_a_patient_is_the_same_after_a_spreadsheet_drops_the_zeros():
    assert patient_key("0001", "") == patient_key("1", "") != patient_key("10", "")
    assert patient_key("000", "") == "0" and patient_key("01A", "") == "01a"


def test_a_corrected_patient_id_is_audited_and_reaches_the_library(desk):
    desk.capture()
    desk.do("patient", "P-2")
    desk.record()
    desk.do("sign", "low grade")
    desk.do("promote", new_class=True)
    with pytest.raises(StationError, match="reason for changing a signed case is missing"):
        desk.do("patient", "P-3")
    desk.do("patient", "P-3", reason="mislabelled")
    details = [each.detail for each in desk.store.journal.history("A-1") if each.action == "patient"]
    assert details == [
        "Patient id changed from P-1 to P-2",
        "Patient id changed from P-2 to P-3: mislabelled",
    ]
    assert desk.record().signings[-1].title == "Patient id corrected"
    assert [each.patient for each in desk.store.references.cases("tissue")] == ["p-3"]


def test_a_promoted_case_brings_its_corrected_types(desk):
    field = desk.capture()
    desk.do("reclassify", "other", objects=[(field, id_) for id_ in desk.ids(field)[:5]])
    desk.record()
    desk.do("sign", "low grade")
    desk.do("promote", new_class=True)
    [picture] = desk.store.references.pictures(desk.store.references.cases("tissue")[0].id)
    assert picture.selection.of(desk.store.fields.measurements(field)).categories("type")[:5] == ["other"] * 5


def test_a_sentence_becomes_no_class_and_a_worse_model_waits(desk, station):
    store = station.train_on_drawings().store
    good = store.models.active("tissue", "default")
    desk.capture(size=(512, 384))
    desk.record()
    desk.do("sign", "Papillary urothelial carcinoma, high grade, pTa")
    with pytest.raises(StationError, match="is not a class"):
        desk.do("promote")
    assert desk.do("promote", "High-Grade").text.endswith("as high grade")
    for index, reference in enumerate(store.references.cases("tissue")):
        store.references.relabel("tissue", reference.id, ("low grade", "high grade")[index % 2])
    worse, _ = train(store, build_workflow("tissue", store.settings), Workers(1), lambda *_: None)
    assert store.models.active("tissue", "default").id == good.id
    assert store.models.waiting("tissue", "default") == worse and "is not in use" in outcome_text(worse)
    station.run("library", "restore", worse.id)
    assert store.models.active("tissue", "default").id == worse.id
    assert store.models.waiting("tissue", "default") is None
