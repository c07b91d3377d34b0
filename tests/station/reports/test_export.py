import csv
import io
import json
import re
import zipfile
from html.parser import HTMLParser

import numpy as np
import pytest
import shapely.geometry

from station import NOTICE
from station.errors import StationError
from station.imaging.decode import decode_picture, read_picture
from station.reports.export import export_case
from tests.running import draw_field

FORMS = ("html", "csv", "case-csv", "json", "geojson")
NAME, PATIENT = "=1+1 <b>../x", "@Müller <script>alert(1)</script>"
NOTE, REASON, SIGNER = '-2+3;=cmd "[red]" </title><i>', "rang Mrs Ostrowski", "+Signer Nine"
SECRETS = ("1+1", "Müller", "cmd", "Ostrowski", "Signer Nine", "secret-slide", "Mr Oyelaran")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def signed(daemon, tmp_path_factory):
    """Two overlapping fields, with one nucleus excluded, signed and then amended."""
    folder = tmp_path_factory.mktemp("pictures")
    daemon.send("new_case", NAME, patient=PATIENT)
    for x_um in (0, 160):
        daemon.capture(*draw_field(folder / f"secret-slide-{x_um}.png", x_um=x_um))
    first = daemon.record().fields[0]
    daemon.send("exclude", field=first.id, object=int(daemon.store.fields.measurements(first.id).ids[5]))
    daemon.send("note", NOTE)
    daemon.record()
    daemon.send("sign", "as for Mr Oyelaran", user=SIGNER)
    daemon.send("amend", "high grade", reason=REASON, user=SIGNER)
    return daemon.record()


@pytest.fixture
def export(daemon, tmp_path):
    def text(record, form, anonymise=False, field=None):
        export_case(daemon.store, record.case.name, form, tmp_path / "out", anonymise, field)
        return (tmp_path / "out").read_text("utf-8-sig")

    return text


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_report_is_self_contained_and_keeps_text_as_text(signed, export):
    page = Page(export(signed, "html"))
    for text in (NAME, PATIENT, NOTE, REASON, NOTICE, signed.version, signed.changes[0]):
        assert text in page.text
    assert not page.tags & {"script", "i", "link", "iframe"}
    assert len(page.sources) >= 2 + len(signed.assessment.neighbours) == 10
    assert all(source.startswith("data:image/jpeg") for source in page.sources)


def test_table_by_nucleus_adds_up_to_the_case(daemon, signed, export):
    rows = rows_of(export(signed, "csv"))
    statuses = [row["status"] for row in rows]
    assert statuses.count("counted") == signed.assessment.count
    assert statuses.count("excluded") == sum(len(each.tally.excluded) for each in signed.fields) > 0
    assert statuses.count("counted before") == len(signed.fields[1].tally.repeated) > 0
    areas = daemon.store.fields.measurements(signed.fields[0].id).column("area")
    assert [float(row["area_um2"]) for row in rows if row["field"] == "1"] == pytest.approx(areas, rel=1e-6)
    assert {row["field"] for row in rows_of(export(signed, "csv", field=2))} == {"2"}


@pytest.mark.parametrize("form", ["csv", "case-csv"])
def test_spreadsheets_find_no_formula_and_negative_numbers_stay_numbers(signed, export, form):
    rows = rows_of(export(signed, form))
    assert rows[0]["case"] == "'" + NAME
    risky = [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert risky and all(float(cell) <= 0 for cell in risky)


def test_case_row(signed, export):
    (row,) = rows_of(export(signed, "case-csv"))
    assert (row["suggestion"], row["diagnosis"]) == (signed.assessment.label, "high grade")
    assert signed.suggestion.scores
    for score in signed.suggestion.scores:
        assert float(row[f"probability:{score.label}"]) == pytest.approx(score.value)
    with pytest.raises(StationError, match="all its fields"):
        export(signed, "case-csv", field=1)


def test_pixels_and_micrometres_never_share_a_column(daemon, export, tmp_path):
    daemon.send("new_case", "mixed")
    daemon.capture(*draw_field(tmp_path / "scaled.png"))
    daemon.capture(draw_field(tmp_path / "unscaled.png", seed=101)[0])
    record = daemon.record()
    filled = {
        (row["field"], bool(row["area_um2"]), bool(row["area_px2"])) for row in rows_of(export(record, "csv"))
    }
    assert filled == {("1", True, False), ("2", False, True)}
    assert "scale unknown" in export(record, "html")


@pytest.mark.parametrize("form", FORMS)
def test_anonymised_exports_name_nobody(daemon, signed, export, form):
    assert any(secret in export(signed, form) for secret in SECRETS)
    text = re.sub(r"base64,[^\"]*", "", export(signed, form, anonymise=True))
    for secret in (*SECRETS, signed.fields[0].picture, str(daemon.home.data)):
        assert secret not in text
    assert not re.search(r"\d{4}-\d\d-\d\d", text)
    assert form in ("csv", "geojson") or "high grade" in text


@pytest.mark.parametrize("form", FORMS)
def test_neighbours_are_never_named(daemon, signed, export, form):
    text = export(signed, form)
    for reference in daemon.store.references.cases("tissue"):
        assert reference.patient not in text
    assert '"reference"' not in text


def test_json_keeps_the_keys_of_case_show(daemon, signed, export):
    exported, shown = json.loads(export(signed, "json")), daemon.json("case", "show", NAME)
    assert [each["label"] for each in exported["suggestion"].pop("neighbours")] == [
        each["label"] for each in shown["suggestion"].pop("neighbours")
    ]
    assert exported == shown


def test_geojson_outlines_are_valid_and_lie_on_their_nuclei(daemon, signed, export):
    features = json.loads(export(signed, "geojson", field=2))["features"]
    boxes = daemon.store.fields.measurements(signed.fields[1].id).boxes.tolist()
    for feature, (x, y, width, height) in zip(features, boxes, strict=True):
        shape = shapely.geometry.shape(feature["geometry"])
        assert shape.is_valid and shape.bounds == (x, y, x + width, y + height)
        assert feature["properties"]["objectType"] == "detection" and "plane" not in feature["geometry"]
        assert shape.area * 0.25 == pytest.approx(feature["properties"]["measurements"]["area_um2"], rel=0.2)
    classes = list(filter(None, (each["properties"].get("classification") for each in features)))
    assert [each["name"] for each in classes].count("counted before*") == len(signed.fields[1].tally.repeated)
    for each in classes:  # QuPath's PathClassTypeAdapter throws on a name without a colour
        assert len(each["color"]) == 3 and all(part in range(256) for part in each["color"])


def test_several_fields_never_share_a_plane(signed, export):
    features = json.loads(export(signed, "geojson"))["features"]
    places = {
        (each["properties"]["metadata"]["field"], each["geometry"].get("plane", {}).get("t", 0))
        for each in features
    }
    assert places == {("1", 0), ("2", 1)}


def test_archive_pairs_each_picture_with_its_outlines(daemon, signed, tmp_path):
    assert export_case(daemon.store, NAME, "geojson", tmp_path / "all.zip", True, None) == []
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert len(archive.namelist()) == 4
        frame = decode_picture(archive.read("field-2.tif"), "field")
        features = json.loads(archive.read("field-2.geojson"))["features"]
    assert frame.mpp == pytest.approx(0.5)
    assert np.array_equal(frame.rgb, read_picture(*draw_field(tmp_path / "again.png", x_um=160)).rgb)
    assert len(features) == signed.fields[1].count and not any(
        "plane" in each["geometry"] for each in features
    )


def test_a_failed_export_keeps_the_earlier_file(daemon, signed, tmp_path):
    out, picture = tmp_path / "all.zip", daemon.store.pictures.path(signed.fields[1].picture)
    out.write_text("earlier")
    whole = picture.read_bytes()
    picture.write_bytes(whole[:100])
    try:
        with pytest.raises(StationError, match="damaged"):
            export_case(daemon.store, NAME, "geojson", out, False, None)
        assert list(tmp_path.iterdir()) == [out] and out.read_text() == "earlier"
        export_case(daemon.store, NAME, "html", out, False, None)
        assert "missing or damaged" in out.read_text()
    finally:
        picture.write_bytes(whole)


def test_bad_destinations_are_refused(daemon, signed, tmp_path):
    for out, field, complaint in (
        (tmp_path, None, "not a file"),
        (tmp_path / "no" / "folder", None, "cannot be written"),
        (daemon.home.database, None, "own files"),
        (tmp_path / "out", 3, "no field 3"),
    ):
        with pytest.raises(StationError, match=complaint):
            export_case(daemon.store, NAME, "json", out, False, field)


@pytest.mark.parametrize("form", FORMS)
def test_a_case_without_fields_exports(daemon, export, form):
    daemon.send("new_case", f"empty {form}")
    assert ("object" if form == "csv" else NOTICE) in export(daemon.record(), form)


def test_every_case_of_a_library_has_the_same_columns(daemon, signed, export, tmp_path):
    records = [signed]
    for name, mpps in (("bare", []), ("unscaled", [None]), ("mild", [0.5])):
        daemon.send("new_case", name)
        for mpp in mpps:
            daemon.capture(draw_field(tmp_path / f"{name}.png", "low grade", seed=len(name))[0], mpp)
        records.append(daemon.record())
    assert len({export(each, "case-csv").splitlines()[0] for each in records}) == 1


def test_a_report_bounds_the_fields_that_it_pictures(signed, export, monkeypatch):
    monkeypatch.setattr("station.reports.plates.MOST_PLATES", 1)
    html = export(signed, "html")
    assert html.count('alt="Field ') == 1 and "1 of 2 fields" in html and signed.maps[0].title in html
