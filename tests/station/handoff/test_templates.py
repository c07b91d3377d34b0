import pytest

from station.casework.report_template import answered, items_of
from station.errors import StationError


def test_a_laboratory_edits_its_own_copy(station):
    path = station.home.config_folder / "reports" / "transurethral-resection.yaml"
    assert station.json("report", "template") == {"path": str(path)}
    assert items_of(station.home, "tissue")[0].name == "procedure"
    path.write_text("items:\n- {name: margin, title: Rand, choices: [yes, no, 1]}")
    assert answered(station.home, "tissue", "Margin", "NO").value == "no"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("items: [{name: a b, title: A}, {name: A_b, title: B}]", "two items are named a b"),
        ("items: [{name: a=b, title: A}]", "has no `=`"),
        ("items: [{name: a, title: A, choises: [x]}]", "choises"),
        ("items: [{name: a}]", "title"),
        ("items:\n\t- name: a", "line 2"),
    ],
)
def test_a_faulty_template_names_its_file_and_the_cause(station, text, complaint):
    (path := station.home.config_folder / "reports" / "blood-film.yaml").parent.mkdir()
    path.write_text(text)
    with pytest.raises(StationError, match=f"blood-film.yaml.*{complaint}"):
        items_of(station.home, "smear")
