"""The overlaps of a field that is brought back."""

from station.imaging.overlap import locate_all
from station.store.cases import Case
from station.store.store import Store


def link_again(store: Store, case: Case, field_id: int) -> None:
    """Fields that were captured while it was away have never been compared with it."""
    fields = store.fields.of(case)
    back = next(field for field in fields if field.id == field_id)
    for other in fields:
        earlier, later = (other, back) if other.id < field_id else (back, other)
        if other is back or earlier.id in dict(later.overlaps):
            continue
        new, old = store.fields.signature(later.id), store.fields.signature(earlier.id)
        if new and old and (placement := next(iter(locate_all(new, [old])))):
            later.overlaps.append((earlier.id, placement))
            store.fields.update(later.id, overlaps=later.overlaps)
