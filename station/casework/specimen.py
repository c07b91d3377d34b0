"""From a case's stored fields and edits to the objects that count, each once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from station.imaging.overlap import Placement
from station.store.cases import Edit, Tally
from station.store.fields import StoredField
from station.workflows.protocol import Field, Measurements
from station.workflows.selection import row_at


@dataclass
class _Entry:
    field: StoredField
    measurements: Measurements
    corrections: dict[int, str]
    excluded: np.ndarray
    repeated: np.ndarray


def gather(
    fields: Sequence[StoredField], edits: Sequence[Edit], load: Callable[[StoredField], Measurements | None]
) -> tuple[list[Field], dict[int, Tally]]:
    """The fields that count, and what became of every field."""
    entries: dict[int, _Entry] = {}
    tallies = {}
    for field in fields:
        own_edits = [edit for edit in edits if edit.field_id == field.id]
        reason = _why_left_out(field, own_edits)
        if reason or (measurements := load(field)) is None:
            tallies[field.id] = Tally(left_out=reason or "not measured yet")
            continue
        excluded, corrections = _apply_edits(measurements, own_edits)
        entry = entries[field.id] = _Entry(
            field, measurements, corrections, excluded, np.zeros_like(excluded)
        )
        shared = [
            (earlier, placement)
            for earlier_id, placement in field.overlaps
            if (earlier := entries.get(earlier_id)) and not earlier.measurements.problem
        ]
        for earlier, placement in shared:
            entry.repeated |= placement.covers(measurements.boxes, earlier.field.region)
            if entry.repeated.all():
                break
        if not measurements.problem and not entry.repeated.all():
            for earlier, placement in shared:
                _drop_cut_copies(earlier, placement, measurements.boxes[~entry.repeated])
    gathered = []
    for field_id, entry in entries.items():
        measurements, kept = entry.measurements, ~(entry.excluded | entry.repeated)
        gathered.append(Field(field_id, measurements.only(kept), entry.corrections))
        tallies[field_id] = Tally(
            counted=0 if measurements.problem else int(kept.sum()),
            left_out=measurements.problem,
            excluded=measurements.ids[entry.excluded].tolist(),
            repeated=measurements.ids[entry.repeated & ~entry.excluded].tolist(),
        )
    return gathered, tallies


def _drop_cut_copies(earlier: _Entry, placement: Placement, boxes: np.ndarray) -> None:
    """A workflow may measure a cell that the border cuts. A later, fuller view of it counts instead."""
    own, size = earlier.measurements.boxes, (earlier.field.width - 1, earlier.field.height - 1)
    cut = np.flatnonzero(((own[:, :2] <= 1) | (own[:, :2] + own[:, 2:] >= size)).any(axis=1))
    centres = earlier.measurements.centres[cut] * placement.zoom + (placement.left, placement.top)
    offsets = centres[:, None] - boxes[:, :2]
    earlier.repeated[cut] |= ((offsets >= 0) & (offsets < boxes[:, 2:])).all(axis=2).any(axis=1)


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
