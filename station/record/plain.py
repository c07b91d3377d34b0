"""A record as `station case show --json` and the JSON export give it. Its keys are documented, and stay."""

from typing import Any

import msgspec

from station import NOTICE
from station.record.case_record import CaseRecord, FieldRecord

_OF_THE_CASE = "count", "features", "quantities", "flags"
_OF_A_FIELD = (
    *("id", "number", "count", "source", "picture", "width", "height", "mpp", "objective", "stage_um"),
    *("slide", "position_um", "region", "added", "quality", "notes", "error"),
)


def as_plain_data(record: CaseRecord) -> dict[str, Any]:
    case, suggestion = record.case, msgspec.to_builtins(record.assessment)
    plain = {
        "record_version": record.record_version,
        "id": case.name,
        "workflow": case.workflow,
        "patient": case.patient,
        "note": case.note,
        "note_dictated": case.dictated,
        "state": case.state,
        "revision": case.revision,
        "simulated": case.simulated,
        **{name: suggestion.pop(name) for name in _OF_THE_CASE},
        "inputs": case.inputs,
        "report": case.answers,
        "changes": record.changes,
        "fields": [_field(field, record.updating) for field in record.fields],
        "maps": [
            {
                "title": each.title,
                "unit": each.unit,
                "fields": [{"id": placed.field, "corners": placed.corners} for placed in each.fields],
            }
            for each in record.maps
        ],
        "removed_fields": [{"id": field.id, "source": field.source} for field in record.removed],
        "suggestion": suggestion,
        "updating": record.updating,
        "method": record.method,
        "version": record.version,
        "model": record.model,
        "diagnosis": case.diagnosis,
        "signings": record.signings,
        "delivery": record.delivery,
        "notice": NOTICE,
    }
    if (
        case.state == "open" and (similar := record.similar).queried
    ):  # a signed case keeps those that were seen
        suggestion |= {"neighbours": similar.neighbours, "queried": similar.queried}
    return msgspec.to_builtins(plain, str_keys=True)


def _field(field: FieldRecord, updating: bool) -> dict[str, Any]:
    state = "assessed" if field.state == "measured" and not updating else field.state
    facts = {name: getattr(field, name) for name in _OF_A_FIELD}
    return (
        msgspec.structs.asdict(field.tally)
        | facts
        | {"state": state, "notes": [*field.notes, *field.tally.notes]}
    )
