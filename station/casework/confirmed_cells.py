"""A confirmed cell is in the library as the class that its case now gives it, and only while it counts."""

import math

from station.library.corrections import remove_reference
from station.library.labels import patient_key
from station.store.cases import Case
from station.store.fields import StoredField
from station.store.references import ReferenceCase, ReferencePicture
from station.store.steps import GIVES_A_CLASS, Edit
from station.store.store import Store
from station.support.text import spelt_as
from station.workflows.assessment import UNIDENTIFIED
from station.workflows.registry import declaration_of
from station.workflows.selection import Point, Selection

SAME_CELL_PX = 8  # outlining a field again moves a centre by less
_KEY_START = "confirmed "


def follow_edits(store: Store, case: Case) -> None:
    """Makes the library agree with the open case's edits, after any of them is made, undone or redone."""
    edits = store.steps.edits(case.id)
    held = {each.key: each for each in store.references.from_case(case.id) if each.key.startswith(_KEY_START)}
    for index, edit in enumerate(edits):
        if edit.kind != "confirm" or not edit.point or not (field := store.fields.get(edit.field_id)):
            continue
        if label := _standing_class(store, case, edit, edits, index):
            held.pop(enter_cell(store, case, field, edit.point, label), None)
    for reference in held.values():
        remove_reference(store, case.workflow, reference.id)


def enter_cell(store: Store, case: Case, field: StoredField, place: Point, label: str) -> str:
    """The key of its reference."""
    key = f"{_KEY_START}{field.id} at {place}"
    if (known := store.references.with_key(case.workflow, key)) is None:
        selection = Selection(region=field.region, added=tuple(field.added), only=place)
        add_reference(store, case, key, label, [(field, selection)])
    elif known.label != label:
        store.references.relabel(case.workflow, known.id, label)
        store.models.ask_for_training(case.workflow)
    return key


def add_reference(
    store: Store, case: Case, key: str, label: str, fields: list[tuple[StoredField, Selection]]
) -> None:
    patient = patient_key(case.patient, f"case {case.id}")
    reference = ReferenceCase(key=key, name=case.name, label=label, patient=patient, case_id=case.id)
    reference_id = store.references.add(case.workflow, reference)
    for field, selection in fields:
        picture = ReferencePicture(
            picture=field.picture, selection=selection, flat_field=field.flat_field, mpp=field.mpp
        )
        store.references.add_picture(case.workflow, reference_id, picture)
    store.models.ask_for_training(case.workflow)


def _standing_class(store: Store, case: Case, confirmed: Edit, edits: list[Edit], index: int) -> str | None:
    """None if it or its field is excluded, it was confirmed again, or its class is not the library's."""
    label, excluded = confirmed.value, {}
    for position, edit in enumerate(edits):
        if edit.field_id != confirmed.field_id:
            continue
        if edit.point and confirmed.point and math.dist(edit.point, confirmed.point) > SAME_CELL_PX:
            continue
        if edit.kind in ("exclude", "include"):
            excluded[edit.point is None] = edit.kind == "exclude"
        elif position > index and edit.kind == "confirm":
            return None
        elif position > index and edit.kind in GIVES_A_CLASS:
            label = edit.value
    if any(excluded.values()) or label is None:
        return None
    known = store.classes(case.workflow)
    if not store.settings.of(case.workflow).known_classes:
        known += [name for name in declaration_of(case.workflow).type_names if name != UNIDENTIFIED]
    return label if label == confirmed.value else spelt_as(label, known)
