"""Every format, on a case that holds all that a record can."""

import csv
import json
import re
import subprocess
from pathlib import Path

import msgspec
import numpy as np
import pydicom
import pytest
import tifffile

from station.casework.frames import load_frame
from station.errors import StationError
from station.imaging.encode import encode_png
from station.record.reader import read_record
from station.reports.anonymous import anonymised
from station.reports.context import ExportContext
from station.reports.export import FORMATS, export_case, export_cases
from station.reports.painting import embedded
from station.reports.pdf import write_pdf
from tests.station.reports.written_case import (
    DIAGNOSIS,
    NAME,
    OWN_CLASS,
    PATIENT,
    add_signed,
    released_home,
    rewrite_as_smear,
)

SECRETS = "Б", "患者", "Neil", "Ωμέγα", "Oyelaran", "Ostrowski", "Abubakar", "secret-slide", "jlogin"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with released_home(tmp_path_factory.mktemp("home")) as station:
        rewrite_as_smear(station.store)
        yield station.store


@pytest.fixture
def export(store, tmp_path, program):
    def text(form, anonymise=False):
        export_case(store, NAME, form, out := tmp_path / form, anonymise)
        if form == "pdf":
            return subprocess.check_output([program("pdftotext"), "-layout", out, "-"], text=True)
        if form == "dicom":
            return str(pydicom.dcmread(out / "field-1.dcm", stop_before_pixels=True))
        return re.sub(r"base64,[^\"]*", "", out.read_text("utf-8-sig"))

    return text


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("form", "kept"), [("csv", "objects"), ("case-csv", "case")])
def test_a_signed_case_of_format_1_exports_what_it_did(form, kept, tmp_path):
    """The two tables beside this file were written by the release that made the home."""
    with released_home(tmp_path) as station:
        export_case(station.store, "SIM-1", form, tmp_path / "now.csv")
    then = rows_of(Path(__file__).with_name(f"format-1-{kept}.csv"))
    now = rows_of(tmp_path / "now.csv")[: len(then)]
    assert [{key: row[key] for key in then[0]} for row in now] == then


@pytest.mark.parametrize("form", [each for each in FORMATS if each != "map"])
def test_anonymised_exports_name_nobody(export, form):
    assert any(secret in export(form) for secret in SECRETS)
    text = export(form, anonymise=True)
    assert not [secret for secret in SECRETS if secret.lower() in text.lower()]
    assert not re.search(r"\b20[2-9]\d-?[01]\d-?[0-3]\d", text)


def test_the_whole_record_is_anonymised_and_keeps_its_figures(store):
    record = anonymised(read_record(store, NAME))
    text = msgspec.json.encode(record).decode().lower()
    assert not [secret for secret in SECRETS if secret.lower() in text]
    assert record.assessment.differential == {"neutrophil": 16, "blast": 3, "withheld 1": 1}
    assert record.flags[0].text == "3 blasts"


def test_the_pdf_leads_with_flags_and_heads_every_page(export):
    pages = export("pdf").split("\f")[:-1]
    assert len(pages) > 1
    for number, page in enumerate(pages, 1):
        head = page.strip().splitlines()[0]
        assert NAME in head and "~7&</style>" in head and head.endswith(f"Page {number} of {len(pages)}")
    text = " ".join("".join(pages).split())
    assert text.index("Flag: 3 blasts") < text.index(DIAGNOSIS[:8]) < text.index("Neutrophil")
    for expected in (
        "Neutrophil 16 80% (high) 56.3 to 94.3 45 to 79",
        "Total 20 100%",
        f"changed from monocyte to {OWN_CLASS}",
        "with 3 cells not reviewed",
        "neutrophil · 16",
        "80 to 110",
        "Platelet number reduced",
        "<img src='file:///picture.png'>",
    ):
        assert expected in text


def test_a_pdf_takes_no_picture_from_outside_the_page(store, tmp_path, monkeypatch, program):
    """No text of a case becomes markup, so the page is put in by hand."""
    record = read_record(store, NAME)
    rgb = np.zeros((9, 7, 3), np.uint8)
    (tmp_path / "own.png").write_bytes(encode_png(rgb[:5]))
    page = [f'<img src="{embedded(rgb)}"><img src="{(tmp_path / "own.png").as_uri()}">']
    monkeypatch.setattr("station.reports.pdf.page_parts", lambda _: page)
    with (tmp_path / "out.pdf").open("wb") as file:
        write_pdf(ExportContext(store, record), file)
    listed = subprocess.check_output([program("pdfimages"), "-list", tmp_path / "out.pdf"], text=True)
    assert [line.split()[3:5] for line in listed.splitlines()[2:]] == [["7", "9"]]


@pytest.mark.parametrize("form", ["html", "case-csv"])
def test_scores_that_the_record_hides_stay_hidden(export, form):
    assert "mantle cell" not in export(form)
    assert json.loads(export("json"))["suggestion"]["scores"] == {"mantle cell": 0.87}


def test_a_persons_class_is_credited_to_the_person(export):
    (row,) = (row for row in csv.DictReader(export("csv").splitlines()) if row["class"] == OWN_CLASS)
    assert (row["class_decided_by"], row["class_changed_from"]) == ("person", "monocyte")


@pytest.mark.parametrize("anonymise", [False, True])
def test_dicom_passes_dciodvfy_and_holds_the_measured_pixels(store, tmp_path, program, anonymise):
    uids = set()
    for _ in range(2):
        export_case(store, NAME, "dicom", tmp_path / "out", anonymise)
        (path,) = (tmp_path / "out").iterdir()
        uids.add((image := pydicom.dcmread(path)).SOPInstanceUID)
    assert len(uids) == 1 + anonymise
    verdict = subprocess.run([program("dciodvfy"), path], capture_output=True, text=True, errors="replace")
    assert "VLMicroscopicImage" in verdict.stderr and "Error" not in verdict.stderr
    assert image.PixelSpacing == [0.0005, 0.0005]
    assert np.array_equal(
        image.pixel_array, load_frame(store.pictures, read_record(store, NAME).fields[0]).rgb
    )
    assert anonymise or (image.PatientID, image.AccessionNumber) == (PATIENT, NAME)


@pytest.mark.parametrize("patient", ["a\\b", "7" * 65])
def test_a_patient_id_that_dicom_cannot_hold_is_never_altered(tmp_path, patient):
    with released_home(tmp_path) as station:
        station.store.cases.update(station.store.cases.named("SIM-1").id, patient=patient)
        with pytest.raises(StationError, match="patient id in DICOM"):
            export_case(station.store, "SIM-1", "dicom", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_many_cases_go_into_a_folder_under_safe_and_distinct_names(station, tmp_path):
    names, out = ["../a", "__/A", "é" * 200], tmp_path / "out"
    for name in names:
        add_signed(station.store, name)
    assert export_cases(station.store, names, "json", out) == (3, [])
    assert sorted(json.loads(each.read_text())["id"] for each in out.iterdir()) == sorted(names)
    with pytest.raises(StationError, match="holds other files"):
        export_cases(station.store, names, "json", out, anonymise=True)
    export_cases(station.store, names, "json", tmp_path / "nameless", anonymise=True)
    assert {each.stem for each in (tmp_path / "nameless").iterdir()} == {f"anonymous-{n}" for n in (1, 2, 3)}


def test_a_selection_by_date_is_one_table(station, tmp_path):
    for name, created in (("old", 1.7e9), ("new", 1.75e9), ("newer", 1.76e9)):
        station.store.cases.update(add_signed(station.store, name)[0], created=created)
    out = tmp_path / "cases.csv"
    assert (
        station.json("case", "export", "--since", "2025-01-01", "--format", "case-csv", "--out", out)["cases"]
        == 2
    )
    assert [(row["case"], row["quantity:blast:high"]) for row in rows_of(out)] == [
        ("new", "37.9"),
        ("newer", "37.9"),
    ]


def test_the_map_is_the_field_and_names_nobody(store, tmp_path):
    export_case(store, NAME, "map", tmp_path / "out")
    assert tifffile.imread(tmp_path / "out").shape == (300, 400, 3)
    assert not [secret for secret in SECRETS[1:] if secret.encode() in (tmp_path / "out").read_bytes()]
