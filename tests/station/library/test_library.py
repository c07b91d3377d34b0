import shutil
import zipfile

import pytest

from station.errors import StationError
from station.imaging.encode import encode_png
from station.library import table_import
from station.library.archive import export_archive, import_archive
from station.library.assessor import Assessor
from station.library.corrections import relabel_reference, remove_reference
from station.library.simulated import draw_table
from station.library.table import Row, Table
from station.library.table_query import query_table
from station.library.training import measure_library, train
from station.store.pictures import digest
from station.support.batch import Workers
from station.workflows.protocol import Specimen
from station.workflows.registry import build_slide, build_workflow
from tests.running import Station

ALONE = Workers(1)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return draw_table("tissue", tmp_path_factory.mktemp("drawn"))


def workflow(station, method=None):
    return build_workflow("tissue", station.store.settings, method)


def add(station, rows, progress=lambda *_: None):
    return table_import.import_table(station.store, workflow(station), Table(rows, []), ALONE, progress)


def fit(station, method=None):
    return train(station.store, workflow(station, method), ALONE, lambda *_: None)


def ask(station, *rows):
    return [
        each.assessment
        for each in query_table(
            station.store, workflow(station), Table(list(rows), []), ALONE, lambda *_: None
        )
    ]


def library(station):
    found = station.store.references.usable(workflow(station))
    return [
        (each.label, each.patient, [field.measurements.values.tobytes() for field in each.fields])
        for each in found
    ]


def test_an_import_resumes_and_a_repeat_adds_nothing(station, table, monkeypatch):
    monkeypatch.setattr(table_import, "ROWS_PER_COMMIT", 4)
    steps = iter(range(6))
    with pytest.raises(StopIteration):
        add(station, table.rows, lambda *_: next(steps))
    resumed, repeated = add(station, table.rows), add(station, table.rows)
    assert (resumed.added, resumed.already_there, repeated.added, repeated.already_there) == (8, 4, 0, 12)
    assert station.store.references.classes("tissue") == {"high grade": 6, "low grade": 6}


def test_bad_rows_are_named_and_do_not_stop_the_rest(station, table, tmp_path):
    good = table.rows[0]
    (cut := tmp_path / "cut.tif").write_bytes(good.path.read_bytes()[:9000])
    rows = [
        Row("row 2", "gone.png", tmp_path / "gone.png", "low grade"),
        Row("row 3", "cut.tif", cut, "low grade"),
    ]
    rows += [good, Row("row 5", "again", good.path, "high grade")]
    outcome = add(station, rows)
    assert outcome.added == 1
    assert [error[:5] for error in outcome.errors] == ["row 2", "row 3", "row 5"]
    assert (
        "missing" in outcome.errors[0] and "cut off" in outcome.errors[1] and "relabel" in outcome.errors[2]
    )
    assert len(list(station.home.pictures.glob("*/*"))) == 1


def test_importing_again_with_the_scale_mends_a_library_without_one(station, table):
    row = table.rows[0]
    add(station, [Row(row.where, row.written, row.path, row.label, row.patient)])
    add(station, [row])
    [case] = station.store.references.cases("tissue")
    assert [picture.mpp for picture in station.store.references.pictures(case.id)] == [row.mpp]


def test_a_query_never_sees_its_own_patient_and_stores_nothing(station, table):
    add(station, table.rows)
    fit(station)
    row, before = table.rows[0], library(station)
    unnamed = Row(row.where, row.written, row.path, mpp=row.mpp)
    for assessment in ask(station, row, unnamed):
        assert assessment.label == row.label
        assert 1 not in [neighbour.reference for neighbour in assessment.neighbours]
    assert library(station) == before


def test_a_library_that_teaches_nothing_says_so_on_every_suggestion(station, table):
    labels = ["a", "b"] * 6
    add(
        station,
        [
            Row(row.where, row.written, row.path, label, row.patient, mpp=row.mpp)
            for row, label in zip(table.rows, labels, strict=True)
        ],
    )
    record, _ = fit(station)
    assert not record.beats_chance
    [answer] = ask(station, table.rows[0])
    assert answer.label is None and "chance" in answer.reason and "more patient" in answer.reason
    assert answer.scores and not answer.scores_shown and answer.neighbours


def test_edits_are_noticed_and_an_earlier_model_can_return(station, table):
    store = station.store
    add(station, table.rows)
    first, _ = fit(station)
    picture = store.references.pictures(1)[0].picture
    remove_reference(store, "tissue", 1)
    store.pictures.discard_released()
    assert not store.pictures.path(picture).exists()
    assert relabel_reference(store, "tissue", 2, "HIGH-GRADE", False).endswith("to high grade")
    assessor = Assessor(store, workflow(station))
    assert "the library has changed since this model was trained" in assessor.assess(Specimen([]))[0].warnings
    second, _ = fit(station)
    assert (first.cases, second.cases) == (12, 11)
    assert "validates at" in second.held  # the wrong label has made it clearly worse
    assert assessor.assess(Specimen([]))[1].id == first.id
    for chosen in (second, first):
        store.models.activate(chosen)
        assert assessor.assess(Specimen([]))[1].id == chosen.id


def test_another_version_is_never_compared_but_measured_again(station, table):
    add(station, table.rows)
    fit(station)
    for name in ("models", "reference_measurements"):
        station.store.db.run(f"UPDATE {name} SET version = 'older'")
    [stale] = ask(station, table.rows[0])
    assert (stale.label, stale.scores) == (None, {}) and "another version" in stale.reason
    fit(station)
    assert ask(station, table.rows[0])[0].label == table.rows[0].label


def test_a_library_travels_as_one_file(station, table, tmp_path):
    add(station, table.rows)
    file = tmp_path / "library.zip"
    assert export_archive(station.store, "tissue", file) == 12
    with Station(tmp_path / "other") as other:
        assert [import_archive(other.store, "tissue", file).added for _ in range(2)] == [12, 0]
        fit(other)
        assert library(other) == library(station)
        with pytest.raises(StationError, match="--workflow tissue"):
            import_archive(other.store, "smear", file)
        file.write_bytes(file.read_bytes()[:-200])
        with pytest.raises(StationError, match="not a whole library file"):
            import_archive(other.store, "tissue", file)


def test_no_nucleus_of_a_tables_case_counts_twice(station, tmp_path):
    whole = build_slide("tissue", "high grade", 5).view(0, 0, 640, 320, 0.5)
    views = {"whole": whole, "left": whole[:, :416], "turned": whole[::-1, :223:-1], "again": whole[:, 8:400]}
    for name, rgb in views.items():
        (tmp_path / f"{name}.png").write_bytes(encode_png(rgb.copy()))

    def rows(*names, mpp=0.5):
        return [Row(name, name, tmp_path / f"{name}.png", "high grade", "P", mpp=mpp) for name in names]

    def in_library():
        [reference] = station.store.references.cases("tissue")
        pictures, version = station.store.references.pictures(reference.id), workflow(station).version
        return sum(len(station.store.references.measurements(each.id, version).ids) for each in pictures)

    once = pytest.approx(ask(station, *rows("whole"))[0].count, rel=0.04)
    assert ask(station, *rows("left", "turned", "again"))[0].count == once
    add(station, rows("left"))
    assert "show the same" in add(station, rows("turned", "again")).left_out[0]
    assert in_library() == once
    add(station, rows("left", mpp=0.501))
    assert in_library() == once
    station.store.db.run("DELETE FROM reference_measurements")
    assert measure_library(station.store, workflow(station), ALONE, lambda *_: None) == 3
    assert in_library() == once


def test_an_archives_member_that_is_no_picture_is_refused(station, table, tmp_path):
    add(station, table.rows[:1])
    export_archive(station.store, "tissue", file := tmp_path / "library.zip")
    name, zeros = digest(table.rows[0].path.read_bytes()), bytes(1 << 20)
    with zipfile.ZipFile(file) as real, zipfile.ZipFile(hollow := tmp_path / "hollow.zip", "w") as archive:
        archive.writestr("library.json", real.read("library.json").decode().replace(name, digest(zeros)))
        archive.writestr(f"pictures/{digest(zeros)}", zeros)
    with Station(tmp_path / "other") as other:
        with pytest.raises(StationError, match="is not a picture"):
            import_archive(other.store, "tissue", hollow)
        assert not other.store.references.cases("tissue") and not list(other.home.pictures.iterdir())


def test_a_library_keeps_one_scheme(tmp_path, table):
    with Station(tmp_path / "home", "tissue: {scheme: WHO 1973}") as station:
        with pytest.raises(StationError, match="expected grade 1, grade 2, grade 3"):
            add(station, table.rows)
        station.home.config.write_text("tissue: {scheme: WHO 2004/2022}")
    with Station(tmp_path / "home") as station:
        assert add(station, table.rows[:1]).added == 1
        station.home.config.write_text("tissue: {scheme: risk}")
    with Station(tmp_path / "home") as station, pytest.raises(StationError, match="scheme 'WHO 2004/2022'"):
        add(station, table.rows)


def test_a_simulated_library_and_a_real_one_never_mix(station, table, tmp_path):
    add(station, table.rows[:1])
    station.store.references.mark_simulated()
    export_archive(station.store, "tissue", file := tmp_path / "library.zip")
    with pytest.raises(StationError, match="simulated"):
        add(station, table.rows)
    with Station(tmp_path / "real") as real, pytest.raises(StationError, match="simulated"):
        import_archive(real.store, "tissue", shutil.copy(file, tmp_path / "copy.zip"))


def test_a_reference_removed_during_training_reaches_no_model(station, table):
    add(station, table.rows)

    def remove_one(step, done, _):
        if (step, done) == ("fitting", 0):
            station.store.references.remove("tissue", 1)

    with pytest.raises(StationError, match="during training"):
        train(station.store, workflow(station), ALONE, remove_one)
    assert not station.store.models.all("tissue")
