"""Voting among neighbours."""

from collections.abc import Sequence

_TIE_BREAK = 1e-6  # far below one vote, and above rounding


def shares(labels: Sequence[str], classes: Sequence[str]) -> dict[str, float]:
    """Each class's share of the votes in `labels`, nearest first; all zero without a vote.

    A nearer vote weighs a millionth more, so that the largest share is always a forced choice.
    """
    weights = [1 + _TIE_BREAK / 2**rank for rank in range(len(labels))]
    total = sum(weights)
    result = dict.fromkeys(classes, 0.0)
    for label, weight in zip(labels, weights, strict=True):
        result[label] += weight / total
    return result


def majority(labels: Sequence[str]) -> str | None:
    """The label with more than half of the votes (four of seven), or None for no decision."""
    return next((label for label in set(labels) if 2 * labels.count(label) > len(labels)), None)
