import csv
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from station.errors import StationError
from station.library.table import read_table

CLEAN = """path,label,patient,mpp
in/a.png,high grade,P1,0.25
in/b.png,high grade,P1,0.25
in/c.png,low grade,P2,
"""


def read(tmp_path, text, encoding="utf-8", **options):
    (path := tmp_path / "index.csv").write_bytes(text.encode(encoding))
    return read_table(path, **options)


def cases(table):
    return [[(row.path, row.label, row.patient.upper(), row.mpp) for row in rows] for rows in table.cases()]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("0.25", "0,25"),
        "Bladder cases, 2026\n\n" + CLEAN.replace(",", "\t") + "\t\t\t\n",
        CLEAN.replace("in/", "in\\").replace("\n", "\r"),
        CLEAN.replace("b.png,high grade,P1", "b.png, High  Grade ,p1"),
        CLEAN.replace("path,label,patient,mpp", " Path ,LABEL,Patient ID,mpp,remarks"),
        CLEAN.replace("P2,", "P2,N/A").replace("0.25", "0.25 µm"),
        CLEAN.replace("patient,mpp", "Patient #,mpp (µm/px),Patient name").replace("0.25", "2.5E-01"),
        CLEAN.replace("patient,mpp", "PatientID,Pixel size [um],note").replace(
            "P2,", 'P2,,"one, two\nthree"'
        ),
        "# exported in 2026\n" + CLEAN + "# checked, twice\n",
    ],
)
def test_a_table_as_people_save_it_is_the_clean_one(tmp_path, text):
    assert cases(read(tmp_path, text)) == cases(read(tmp_path, CLEAN))
    assert [len(rows) for rows in read(tmp_path, text).cases()] == [2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\na,b", "no header row with a `path` column"),
        ("path,grade\na,b", "no `label` column"),
        ("path,label,label\na,b,c", "two `label` columns"),
        ("path,label,mpp\na,b,0,25", "row 2 has more cells"),
        ("path,label,case\na,low,1\nb,high,1", "case 1 is 'low' in row 2 and 'high' in row 3"),
        ("path,label\n", "no usable row"),
        ("path,label\0", "neither CSV text nor a spreadsheet"),
        ('path,label,note\na.png,b,"see\nb.png,b,\nc.png,b,', 'row 2 has a " that is never closed'),
        ('path,label,note\na.png,b,"see\nb.png,b,2"\nc.png,b,', 'row 2 has a " that is never closed'),
        *((f"path,label,{name}\na,b,c", "name it `patient`") for name in ("Patient name", "MRN", "Pat. ID")),
        *((f"path,label,{name}\na,b,1", "name it `mpp`") for name in ("Pixel size", "mpp (nm)", "Scale")),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(StationError, match=message):
        read(tmp_path, text, "cp1252")


def test_bad_rows_are_listed_and_the_rest_kept(tmp_path):
    table = read(tmp_path, "path,label,mpp\na,,\nb,low,fine\n,low,\nd,low,\n")
    assert [problem.split(":")[0] for problem in table.problems] == ["row 2", "row 3", "row 4"]
    assert [row.written for row in table.rows] == ["d"]


def test_names_that_a_spreadsheet_took_for_numbers(tmp_path):
    table = read(tmp_path, "path,label,patient\na,1,007\nb,1.0,12.0\nc,１,12\nd,1,2.01E+11\ne,#REF!,3\n")
    assert [(row.label, row.patient) for row in table.rows] == [("1", "007"), ("1", "12"), ("1", "12")]
    assert ["format the column as text" in problem for problem in table.problems] == [True, True]


def test_a_number_that_lost_no_digit_is_that_number(tmp_path):
    [row] = read(tmp_path, "path,label,patient,mpp\na,2.00E+00,1.20E+02,1.5E+00").rows
    assert (row.label, row.patient, row.mpp) == ("2", "120", 1.5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_text_as_excel_saves_it(tmp_path, encoding):
    text = "\ufeff" * (encoding == "utf-16-be") + "path\tlabel\tmpp (µm/px)\r\né.png\tcœur – 2\t0,5\r\n"
    table = read(tmp_path, text, encoding)
    assert [(row.written, row.label, row.mpp) for row in table.rows] == [("é.png", "cœur – 2", 0.5)]
    assert bool(table.remarks) == (encoding == "cp1252")


@pytest.mark.parametrize("name", ["cases.xlsx", "cases.ods"])
def test_a_spreadsheet_is_read(name):
    """Saved by LibreOffice: a sheet of notes; a title, a merged patient, numbers and a failed formula."""
    table = read_table(Path(__file__).with_name(name))
    assert [(row.written, row.label, row.patient, row.case, row.mpp) for row in table.rows] == [
        ("a.png", "high grade", "201000000001", None, 0.25),
        ("b.png", "high grade", "201000000001" if name == "cases.xlsx" else None, None, 0.25),
        ("c.png", "low grade", "Б-12", "7", 1.5),
    ]
    assert table.problems[0].startswith("row 7: the label is") and "'Cases'" in table.remarks[0]
    assert ("No patient is named in 1 row, from row 5" in table.remarks[-1]) == (name == "cases.ods")


def test_a_spreadsheet_that_is_none_or_too_large_is_refused(tmp_path):
    (path := tmp_path / "a.xlsx").write_text("path,label")
    with pytest.raises(StationError, match="cannot be read as a spreadsheet"):
        read_table(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(201 << 20))
    with pytest.raises(StationError, match="unpacks to more than 200 MB"):
        read_table(path)


def test_no_row_or_column_is_passed_over_in_silence(tmp_path):
    table = read(tmp_path, "Case #,path,label,Stain,Patient age\n# 101,a.png,low,HE,70\n# the end\n")
    assert [row.case for row in table.rows] == ["# 101"] and "Row 3" in table.remarks[0]
    assert (table.used, table.unused) == (["Case # as case", "path", "label"], ["Stain", "Patient age"])
    assert read(tmp_path, "path,label,Pixel size\na,b,250", mpp=0.25).unused == ["Pixel size"]


def test_a_patient_is_one_however_the_id_is_typed(tmp_path):
    table = read(tmp_path, "path,label,patient\na,low,0001\nb,low,1\nc,low,Б-12\nd,low,б-12\n")
    assert [len(rows) for rows in table.cases()] == [2, 2]


def test_rows_become_cases(tmp_path):
    text = "path,label,patient,case\na,low,P,\nb,high,P,\nc,low,Q,1\nd,low,,1\ne,low,,\nf,low,,\n"

    def groups(**options):
        return ["".join(row.written for row in rows) for rows in read(tmp_path, text, **options).cases()]

    assert groups() == ["a", "b", "cd", "e", "f"]
    assert groups(labelled=False) == ["ab", "cd", "e", "f"]


def test_a_folder_of_label_and_patient(tmp_path):
    for name in ("low/P1/a.TIF", "low/P1/.hidden.png", "low/P1/notes.txt", "high/b.png", "loose.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    table = read_table(tmp_path)
    assert [(row.label, row.patient) for row in table.rows] == [("high", None), ("low", "P1")]
    assert table.problems == ["loose.png: the label is missing"]


@settings(
    max_examples=60,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
    deadline=None,
)
@given(st.lists(st.text('ab,;"=<é', min_size=1, max_size=8), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_quotes_comes_back(tmp_path, labels, delimiter):
    with (path := tmp_path / "index.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [("label", "path"), *((label, "x") for label in labels)]
        )
    assert [row.label for row in read_table(path).rows] == labels
