"""Whether a model has been shown to do better than guessing, and what it would take."""

import math

from station.support.text import counted
from station.workflows.learning.validation_result import ClassFigures, Interval, Validation

FEWEST_TO_TELL = 5  # patients of a class: with fewer, a bootstrap cannot tell skill from luck
# Each case both trains and tests, which a bootstrap of the results cannot see: on shuffled labels the
# figure varies about this much more than its interval says.
_FOLD_DOUBT = 2**0.5
_HOPELESS = 10  # times the library's patients


def above_chance(score: float, interval: Interval, chance: float) -> bool:
    return score - _FOLD_DOUBT * (score - interval.low) > chance


def lacking(by_class: dict[str, ClassFigures]) -> dict[str, int]:
    """The patients that the two fullest classes still need before anything can be shown."""
    fullest = sorted(by_class, key=lambda name: -by_class[name].patients)[:2]
    short = {name: FEWEST_TO_TELL - by_class[name].patients for name in by_class if name in fullest}
    return {name: count for name, count in short.items() if count > 0}


def shortfall(validation: Validation) -> str:
    """Why a model that does not beat chance gives no suggestion, with the patients that it needs."""
    start = "The model has not been shown to do better than chance"
    if short := lacking(validation.by_class):
        needs = " and ".join(f"{counted(count, 'more patient')} with {name}" for name, count in short.items())
        return f"{start}: the library needs at least {needs}"
    # An interval narrows with the root of the number of patients.
    lead = validation.balanced_accuracy - validation.chance
    doubt = _FOLD_DOUBT * (validation.balanced_accuracy - validation.intervals["balanced_accuracy"].low)
    if lead <= 0 or (growth := (doubt / lead) ** 2) > _HOPELESS:
        return (
            f"{start}: {counted(validation.patients, 'patient')} show no sign of a difference between the "
            f"classes, so check the labels, or add at least {validation.patients} more patients"
        )
    more = max(math.ceil(validation.patients * (growth - 1)), len(validation.classes))
    return f"{start}: at its present accuracy the library needs about {counted(more, 'more patient')}"
