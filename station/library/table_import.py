"""Adding a table's pictures to the library. An import that is cut off resumes; a repeat adds nothing."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from station.errors import StationError
from station.imaging.decode import read_file_bytes
from station.library.labels import class_for, patient_key
from station.library.overlaps import ALL_REPEATED, LibraryOverlaps
from station.library.picture_job import Job, Measured, Recipe, fault_of, measure_all
from station.library.table import Row, Table, case_key
from station.store.pictures import digest
from station.store.references import ReferenceCase, ReferencePicture
from station.store.store import Store
from station.support.batch import Progress, Workers
from station.workflows.protocol import Workflow
from station.workflows.selection import OF_A_ROW

ROWS_PER_COMMIT = 16


class Imported(msgspec.Struct):
    added: int = 0
    already_there: int = 0
    errors: list[str] = []  # rows that were not imported
    left_out: list[str] = []  # rows that are kept, and that training will not use


def import_table(
    store: Store, workflow: Workflow, table: Table, workers: Workers, progress: Progress
) -> Imported:
    if store.references.simulated:
        raise StationError("this is a demonstration's simulated library: real cases cannot join it")
    labels = {label: class_for(store, workflow.name, label) for label in {row.label for row in table.rows}}
    for row in table.rows:
        row.label = labels[row.label]
    return _Import(store, workflow, Imported(errors=list(table.problems))).run(table.rows, workers, progress)


class _Import:
    def __init__(self, store: Store, workflow: Workflow, outcome: Imported) -> None:
        self._store, self._workflow, self._outcome = store, workflow, outcome
        self._recipe = Recipe.of(workflow, store.settings)
        self._overlaps = LibraryOverlaps(store, workflow.version)

    def run(self, rows: list[Row], workers: Workers, progress: Progress) -> Imported:
        results = enumerate(measure_all(self._jobs(rows), len(rows), workers), 1)
        while batch := list(islice(results, ROWS_PER_COMMIT)):
            with self._store.db.transaction():
                for done, ((row, picture), result) in batch:
                    self._record(row, picture, result)
                    progress("importing", done, len(rows))
            self._store.pictures.discard_released()
        return self._outcome

    def _jobs(self, rows: list[Row]) -> Iterator[tuple[tuple[Row, str], Job | str | None]]:
        for row in rows:
            try:
                data = read_file_bytes(row.path)
            except StationError as error:
                yield (row, ""), str(error)
                continue
            picture = digest(data)
            if self._held(row, picture):
                yield (row, picture), None
            else:
                job = Job(recipe=self._recipe, name=row.written, data=data, mpp=row.mpp, selection=OF_A_ROW)
                yield (row, self._store.pictures.put(data)), job

    def _held(self, row: Row, picture: str) -> ReferencePicture | None:
        """The library's copy, unless the row now states another scale."""
        held = self._store.references.holding(self._workflow.name, picture)
        return held if held and row.mpp in (None, held.mpp) else None

    def _record(self, row: Row, picture: str, result: Measured | str | None) -> None:
        try:
            if isinstance(result, str):
                raise StationError(result)
            with self._store.db.transaction():
                self._add(row, picture, result)
        except StationError as error:
            self._outcome.errors.append(f"{row.where}: {error}")
            self._store.pictures.release([picture] if picture else [])

    def _add(self, row: Row, picture: str, measured: Measured | None) -> None:
        references, name = self._store.references, self._workflow.name
        key = case_key(row) or f"picture {picture}"
        case = references.with_key(name, key)
        if held := references.holding(name, picture):
            case = references.get(name, held.reference_id)
        if case and case.label != row.label:
            raise StationError(
                f"the library has this as {case.label!r}: relabel or remove reference {case.id}"
            )
        if case and row.patient and patient_key(case.patient, key) != patient_key(row.patient, key):
            raise StationError(f"the library has this picture as another patient's, in reference {case.id}")
        if measured is None or self._held(row, picture):
            self._outcome.already_there += 1
            return
        self._store.pictures.check_present(picture)
        case_name, patient = row.case or row.patient or row.written, patient_key(row.patient, key)
        new_case = ReferenceCase(key=key, name=case_name, label=row.label, patient=patient)
        reference_id = case.id if case else references.add(name, new_case)
        mpp = measured.measurements.mpp
        stored = ReferencePicture(picture=picture, selection=OF_A_ROW, mpp=mpp, reference_id=reference_id)
        if held:
            references.rescale_picture(name, held.id, mpp)
        stored.id = held.id if held else references.add_picture(name, reference_id, stored)
        measured.measurements.problem = fault = fault_of(measured, name)
        counted = self._overlaps.less_repeats(stored, measured.measurements, measured.signature)
        references.save_measurements(stored.id, self._workflow.version, counted)
        self._outcome.added += 1
        if not counted.sound:
            self._outcome.left_out.append(f"{row.where}: {row.written}: {fault or ALL_REPEATED}")
