"""A library's class names and patients."""

from collections.abc import Sequence
from difflib import get_close_matches

from station.errors import StationError
from station.store.store import Store
from station.support.text import checked, patient_id_key, spelt_as
from station.workflows.assessment import UNIDENTIFIED
from station.workflows.learning.validation_result import NO_PATIENT


def patient_key(patient: str | None, otherwise: str) -> str:
    """What validation groups by. Without a patient id, the case stands for a patient of its own."""
    if not patient or patient.startswith(NO_PATIENT):
        return patient or NO_PATIENT + otherwise
    return patient_id_key(patient)


def adopt_scheme(store: Store, workflow: str) -> None:
    """Grades of two schemes do not translate into each other, so a library keeps its first."""
    configured, kept = store.settings.of(workflow).scheme, store.references.scheme(workflow)
    if configured == kept:
        return
    if kept and store.references.classes(workflow):
        raise StationError(
            f"the library's classes are of the scheme {kept!r}, but {workflow}.scheme is {configured!r}"
        )
    for label in store.references.classes(workflow):
        _check_in_scheme(store, workflow, label)
    store.references.name_scheme(workflow, configured)


def class_for(store: Store, workflow: str, text: str | None) -> str:
    """The library's spelling of a label; a new class only where the configuration does not list them."""
    label = checked(text, "the label")
    if spelt_as(label, [UNIDENTIFIED]):
        raise StationError(f"{UNIDENTIFIED!r} cannot be a class of the library")
    adopt_scheme(store, workflow)
    _check_in_scheme(store, workflow, label)
    classes = [*store.references.classes(workflow), *store.settings.of(workflow).known_classes]
    return spelt_as(label, classes) or label


def known_class(text: str | None, classes: Sequence[str], new: bool = False) -> str:
    """The one of `classes` that was meant, so that a slip makes no class. With `new`, any name will do."""
    label = checked(text, "the class")
    if known := spelt_as(label, classes):
        return known
    if new:
        return label
    near = get_close_matches(label, classes, 1)
    hint = f"did you mean {near[0]!r}?" if near else f"expected {', '.join(classes) or 'a first class'}."
    raise StationError(f"{label[:80]!r} is not a class: {hint} To start a new class, say so (--new-class)")


def _check_in_scheme(store: Store, workflow: str, label: str) -> None:
    known = store.settings.of(workflow).known_classes
    if known and not spelt_as(label, known):
        raise StationError(f"{label!r} is not a class of the configured scheme: expected {', '.join(known)}")
