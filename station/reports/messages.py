"""A signed case as the file that a laboratory system would be sent."""

import time
from typing import IO

from station.casework.report_template import template_of
from station.handoff.fhir import encode_bundle
from station.handoff.oru import encode_oru
from station.handoff.result import Result, result_of
from station.reports.context import ExportContext
from station.store.outbox import new_message_id


def write_hl7(context: ExportContext, file: IO[bytes]) -> None:
    file.write(encode_oru(_result(context), context.store.settings.handoff))


def write_fhir(context: ExportContext, file: IO[bytes]) -> None:
    file.write(encode_bundle(_result(context), context.store.settings.handoff))


def _result(context: ExportContext) -> Result:
    context.refuse_one_field("the case's result")
    store, record = context.store, context.record
    if not (record.case.patient or context.anonymous):
        context.remarks.append(f"Case {record.case.name} has no patient id, so its result names no patient.")
    template, created = template_of(store.home, record.case.workflow), 0 if context.anonymous else time.time()
    return result_of(record, template, store.settings.handoff, new_message_id(), created)
