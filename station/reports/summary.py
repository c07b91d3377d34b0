"""A case as plain data: what `station case show --json` prints."""

from typing import Any

import msgspec

from station import NOTICE
from station.casework.view import CaseView
from station.store.fields import StoredField


def summarise(view: CaseView) -> dict[str, Any]:
    case, verdict = view.case, view.verdict
    suggestion = msgspec.to_builtins(view.assessment)
    return {
        "id": case.name,
        "workflow": case.workflow,
        "patient": case.patient,
        "note": case.note,
        "state": case.state,
        "simulated": case.simulated,
        "count": suggestion.pop("count"),
        "features": suggestion.pop("features"),
        "fields": [_field(view, field) for field in view.fields],
        "suggestion": suggestion,
        "updating": view.updating,
        "method": verdict.method if verdict else None,
        "version": verdict.version if verdict else None,
        "model": verdict.model if verdict else None,
        "diagnosis": case.diagnosis,
        "signings": msgspec.to_builtins(view.signings),
        "notice": NOTICE,
    }


def _field(view: CaseView, field: StoredField) -> dict[str, Any]:
    names = "id", "number", "count", "source", "picture", "width", "height", "mpp", "objective", "stage_um"
    facts = {name: getattr(field, name) for name in (*names, "region", "quality", "notes", "error")}
    state = "assessed" if field.state == "measured" and not view.updating else field.state
    return msgspec.to_builtins(facts | {"state": state}) | msgspec.to_builtins(view.tally(field))
