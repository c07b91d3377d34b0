"""Correcting the library."""

from station.library.labels import class_for, known_class
from station.store.store import Store


def relabel_reference(store: Store, workflow: str, reference_id: int, text: str, new_class: bool) -> str:
    text = known_class(text, store.classes(workflow), new_class)
    reference, label = store.references.get(workflow, reference_id), class_for(store, workflow, text)
    store.references.relabel(workflow, reference.id, label)
    store.models.ask_for_training(workflow)
    return f"Reference {reference.id} relabelled from {reference.label} to {label}"


def remove_reference(store: Store, workflow: str, reference_id: int) -> str:
    reference = store.references.get(workflow, reference_id)
    store.pictures.release(picture.picture for picture in store.references.pictures(reference.id))
    store.references.remove(workflow, reference.id)
    store.models.ask_for_training(workflow)
    return f"Reference {reference.id} removed"
