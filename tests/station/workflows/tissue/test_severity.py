import pytest

from station.workflows.tissue.settings import SCHEMES
from station.workflows.tissue.severity import order_by_severity


@pytest.mark.parametrize(
    "names",
    [
        *SCHEMES.values(),
        ("Low-Grade", "High_grade"),
        ("LG", "HG"),
        ("G1", "G2", "G3"),
        ("grade I", "grade II", "grade III", "grade IV"),
        ("2", "9", "10"),
        ("normal", "low-grade carcinoma", "high-grade carcinoma"),
        ("benign", "grade 1", "grade 2"),
        ("non-tumour", "tumour"),
        ("well differentiated", "moderately differentiated", "poorly differentiated"),
    ],
)
def test_usual_names_are_ordered_mildest_first(names):
    assert order_by_severity(names[::-1]) == (list(names), True)


def test_the_laboratorys_order_comes_first():
    assert order_by_severity({"Ta", "tis"}, ["Tis", "T1", "TA"]) == (["tis", "Ta"], True)


def test_names_that_give_no_order_say_so():
    assert order_by_severity({"squamous", "glandular"}) == (["glandular", "squamous"], False)
