"""From a case's stored fields and edits to the objects that count, each once."""

from collections.abc import Callable, Sequence

import numpy as np

from station.casework.places import row_at
from station.store.cases import Edit, Tally
from station.store.fields import StoredField
from station.workflow import Field, Measurements


def gather(
    fields: Sequence[StoredField], edits: Sequence[Edit], load: Callable[[StoredField], Measurements | None]
) -> tuple[list[Field], dict[int, Tally]]:
    """The fields that count, and what became of every field."""
    gathered, tallies = [], {}
    counting: dict[int, StoredField] = {}
    for field in fields:
        own_edits = [edit for edit in edits if edit.field_id == field.id]
        reason = _why_left_out(field, own_edits)
        if reason or (measurements := load(field)) is None:
            tallies[field.id] = Tally(left_out=reason or "not measured yet")
            continue
        repeated = np.zeros(len(measurements.ids), bool)
        for earlier_id, placement in field.overlaps:
            if earlier := counting.get(earlier_id):
                repeated |= placement.covers(measurements.boxes, earlier.region)
        excluded, corrections = _apply_edits(measurements, own_edits)
        kept = ~(excluded | repeated)
        gathered.append(Field(field.id, measurements.only(kept), corrections))
        tallies[field.id] = Tally(
            counted=0 if measurements.problem else int(kept.sum()),
            left_out=measurements.problem,
            excluded=measurements.ids[excluded].tolist(),
            repeated=measurements.ids[repeated & ~excluded].tolist(),
        )
        if not measurements.problem:
            counting[field.id] = field
    return gathered, tallies


def _why_left_out(field: StoredField, edits: Sequence[Edit]) -> str | None:
    choices = [edit.kind for edit in edits if edit.point is None and edit.kind in ("exclude", "include")]
    if field.error:
        return field.error
    if not choices:
        return field.quality.problem
    return "excluded by a person" if choices[-1] == "exclude" else None


def _apply_edits(measurements: Measurements, edits: Sequence[Edit]) -> tuple[np.ndarray, dict[int, str]]:
    excluded = np.zeros(len(measurements.ids), bool)
    corrections = {}
    for edit in edits:
        if edit.point is None or (row := row_at(measurements, edit.point)) is None:
            continue
        if edit.kind == "reclassify" and edit.value:
            corrections[int(measurements.ids[row])] = edit.value
        else:
            excluded[row] = edit.kind == "exclude"
    return excluded, corrections
