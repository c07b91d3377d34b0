"""A library's class names and patients."""

import re

from station.errors import StationError
from station.store.store import Store
from station.support.text import checked, name_key, spelt_as
from station.workflows.learning.validation_result import NO_PATIENT


def patient_key(patient: str | None, otherwise: str) -> str:
    """What validation groups by. Without a patient id, the case stands for a patient of its own.

    A spreadsheet saves the id `0001` as `1`, so those are one patient.
    """
    if not patient or patient.startswith(NO_PATIENT):
        return patient or NO_PATIENT + otherwise
    return re.sub(r"^0+(?=[0-9]+$)", "", name_key(patient))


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
    adopt_scheme(store, workflow)
    _check_in_scheme(store, workflow, label)
    classes = [*store.references.classes(workflow), *store.settings.of(workflow).known_classes]
    return spelt_as(label, classes) or label


def _check_in_scheme(store: Store, workflow: str, label: str) -> None:
    known = store.settings.of(workflow).known_classes
    if known and not spelt_as(label, known):
        raise StationError(f"{label!r} is not a class of the configured scheme: expected {', '.join(known)}")
