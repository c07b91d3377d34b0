"""Assessing a table's cases against the library, storing nothing."""

from collections.abc import Iterator
from itertools import count, groupby

import msgspec

from station.errors import StationError
from station.imaging.decode import read_file_bytes
from station.imaging.overlap import Signature
from station.library.assessor import Assessor
from station.library.labels import patient_key
from station.library.overlaps import ALL_REPEATED, less_repeats
from station.library.picture_job import Job, Measured, Recipe, fault_of, measure_all
from station.library.table import Row, Table
from station.store.pictures import digest
from station.store.store import Store
from station.support.batch import Progress, Workers
from station.workflows.assessment import Assessment
from station.workflows.protocol import Field, Specimen, Workflow
from station.workflows.selection import OF_A_ROW


class Answer(msgspec.Struct):
    case: str
    paths: list[str]
    assessment: Assessment
    errors: list[str]


def query_table(
    store: Store, workflow: Workflow, table: Table, workers: Workers, progress: Progress
) -> Iterator[Answer]:
    cases, recipe, assessor = table.cases(), Recipe.of(workflow, store.settings), Assessor(store, workflow)

    def jobs() -> Iterator[tuple[tuple[int, Row, str], Job | str | None]]:
        for number, rows in enumerate(cases):
            seen = set()
            for row in rows:
                try:
                    data = read_file_bytes(row.path)
                except StationError as error:
                    yield (number, row, ""), str(error)
                    continue
                picture = digest(data)
                job = Job(recipe=recipe, name=row.written, data=data, mpp=row.mpp, selection=OF_A_ROW)
                yield (number, row, picture), None if picture in seen else job
                seen.add(picture)

    total, done = len(table.rows), count(1)
    for number, results in groupby(measure_all(jobs(), total, workers), lambda result: result[0][0]):
        first, measured, errors = cases[number][0], [], []
        patient = patient_key(first.patient, "") if first.patient else None
        for (_, row, picture), result in results:
            progress("assessing", next(done), total)
            if isinstance(result, str):
                errors.append(f"{row.where}: {result}")
            elif result:
                measured.append((row, result))
                # A picture that the library holds tells whose it is.
                if not patient and (held := store.references.holding(workflow.name, picture)):
                    patient = store.references.get(workflow.name, held.reference_id).patient
        paths = [row.written for row in cases[number]]
        yield Answer(
            first.case or first.patient or first.written, paths, _assess(assessor, measured, patient), errors
        )


def _assess(assessor: Assessor, measured: list[tuple[Row, Measured]], patient: str | None) -> Assessment:
    """Bad pictures are left out. With none but bad ones there are scores, and no decision."""
    faults = [fault_of(result, assessor.workflow.name) for _, result in measured]
    fields = [Field(number, result.measurements) for number, (_, result) in enumerate(measured, 1)]
    earlier: list[Signature] = []
    for index, (_, result) in enumerate(measured):
        if result.signature and not faults[index]:
            fields[index].measurements = less_repeats(result.measurements, result.signature, earlier)
            faults[index] = None if fields[index].measurements.sound else ALL_REPEATED
            earlier.append(result.signature)
    sound = [field for field, fault in zip(fields, faults, strict=True) if not fault]
    assessment, _ = assessor.assess(Specimen(sound or fields, patient, of_one_label=True))
    if sound:
        pairs = zip(measured, faults, strict=True)
        assessment.warnings += [f"{row.written} is left out: {fault}" for (row, _), fault in pairs if fault]
    else:
        assessment.label, assessment.reason = None, faults[0] if faults else "no picture could be read"
    return assessment
