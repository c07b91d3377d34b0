import pytest

from station.workflows.learning.votes import majority, shares


def test_four_of_seven_decide_and_three_do_not():
    assert majority(list("abababa")) == "a"
    assert majority(list("aaabbcc")) is None
    assert majority([]) is None


def test_shares_count_votes_and_the_nearest_breaks_a_tie():
    result = shares(list("baab"), "abc")
    assert result == pytest.approx({"a": 0.5, "b": 0.5, "c": 0}, abs=1e-5)
    assert result["b"] > result["a"]
    assert shares([], "ab") == {"a": 0, "b": 0}
