import csv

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
        ("path,label\né,b", "CSV UTF-8"),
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
