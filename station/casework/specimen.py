"""From a case's stored fields and edits to the objects that count, each once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from station.imaging.overlap import Placement
from station.store.cases import Decision, Tally
from station.store.fields import StoredField
from station.store.steps import GIVES_A_CLASS, Edit
from station.workflows.protocol import Field, Measurements
from station.workflows.selection import row_at


@dataclass
class _Entry:
    stored: StoredField
    measurements: Measurements
    repeated: np.ndarray
    excluded: np.ndarray
    tally: Tally = field(default_factory=Tally)


def gather(
    fields: Sequence[StoredField], edits: Sequence[Edit], load: Callable[[StoredField], Measurements | None]
) -> tuple[list[Field], dict[int, Tally]]:
    """The fields that count, and what became of every field."""
    included = {edit.field_id: edit.kind == "include" for edit in edits if edit.point is None}
    entries: dict[int, _Entry] = {}
    tallies = {}
    for stored in fields:
        reason = _why_left_out(stored, included.get(stored.id))
        if reason or (measurements := load(stored)) is None:
            tallies[stored.id] = Tally(left_out=reason or "not measured yet")
            continue
        none = np.zeros(len(measurements.ids), bool)
        entries[stored.id] = _Entry(stored, measurements, none, none.copy())
        _find_repeats(entries[stored.id], entries)
    _apply_edits(entries, edits)
    gathered = []
    for field_id, entry in entries.items():
        measurements, tally, kept = entry.measurements, entry.tally, ~(entry.excluded | entry.repeated)
        classes = {number: decision.label for number, decision in tally.decisions.items()}
        gathered.append(Field(field_id, measurements.only(kept), classes, tally.marks))
        tally.counted = 0 if measurements.problem else int(kept.sum())
        tally.left_out, tally.notes = measurements.problem, measurements.notes
        tally.excluded = measurements.ids[entry.excluded].tolist()
        tally.repeated = measurements.ids[entry.repeated & ~entry.excluded].tolist()
        tallies[field_id] = tally
    return gathered, tallies


def _why_left_out(stored: StoredField, included: bool | None) -> str | None:
    if stored.error or included is None:
        return stored.error or stored.quality.problem
    return None if included else "excluded by a person"


def _find_repeats(entry: _Entry, entries: dict[int, _Entry]) -> None:
    measurements = entry.measurements
    shared = [
        (earlier, placement)
        for earlier_id, placement in entry.stored.overlaps
        if (earlier := entries.get(earlier_id)) and not earlier.measurements.problem
    ]
    for earlier, placement in shared:
        entry.repeated |= placement.covers(measurements.boxes, earlier.stored.region)
        if entry.repeated.all():
            return
    if not measurements.problem:
        for earlier, placement in shared:
            _drop_cut_copies(earlier, placement, measurements.boxes[~entry.repeated])


def _drop_cut_copies(earlier: _Entry, placement: Placement, boxes: np.ndarray) -> None:
    """A workflow may measure a cell that the border cuts. A later, fuller view of it counts instead."""
    own, size = earlier.measurements.boxes, (earlier.stored.width - 1, earlier.stored.height - 1)
    cut = np.flatnonzero(((own[:, :2] <= 1) | (own[:, :2] + own[:, 2:] >= size)).any(axis=1))
    offsets = placement.carried(earlier.measurements.centres[cut])[:, None] - boxes[:, :2]
    earlier.repeated[cut] |= ((offsets >= 0) & (offsets < boxes[:, 2:])).all(axis=2).any(axis=1)


def _apply_edits(entries: dict[int, _Entry], edits: Sequence[Edit]) -> None:
    """A decision about an object holds in every field that shows it."""
    links: dict[int, list[tuple[_Entry, _Entry, Placement]]] = {}
    for later in entries.values():
        for earlier_id, placement in later.stored.overlaps:
            if earlier := entries.get(earlier_id):
                for field_id in (earlier_id, later.stored.id):
                    links.setdefault(field_id, []).append((earlier, later, placement))
    for edit in edits:
        entry = entries.get(edit.field_id)
        if entry is None or edit.point is None or (row := row_at(entry.measurements, edit.point)) is None:
            continue
        _apply(edit, entry, row)
        entry.tally.echoes.discard(int(entry.measurements.ids[row]))
        for earlier, later, placement in links.get(edit.field_id, []):
            if (twin := _twin(entry is earlier, row, earlier, later, placement)) is not None:
                other = later if entry is earlier else earlier
                _apply(edit, other, twin)
                other.tally.echoes.add(int(other.measurements.ids[twin]))


def _twin(of_earlier: bool, row: int, earlier: _Entry, later: _Entry, placement: Placement) -> int | None:
    """The other field's row of the same object: one whose centre lies in the box of the later view."""
    centres = placement.carried(earlier.measurements.centres)
    mine, theirs = ([row], slice(None)) if of_earlier else (slice(None), [row])
    offsets = (centres[mine] - later.measurements.centres[theirs]) / later.measurements.boxes[theirs, 2:]
    distances = np.abs(offsets).max(axis=1)
    return int(distances.argmin()) if len(distances) and distances.min() <= 0.5 else None


def _apply(edit: Edit, entry: _Entry, row: int) -> None:
    number, tally = int(entry.measurements.ids[row]), entry.tally
    if edit.kind in GIVES_A_CLASS and edit.value:
        earlier = tally.decisions.get(number)
        tally.decisions[number] = Decision(edit.value, earlier.was if earlier else edit.was)
    elif edit.kind in ("mark", "unmark") and edit.value:
        tally.marks.setdefault(edit.value, {})[number] = edit.kind == "mark"
    else:
        entry.excluded[row] = edit.kind == "exclude"
