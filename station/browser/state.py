"""What the page is told of the station, its current case and its other cases."""

import getpass
from typing import Any

import msgspec

from station.browser.crops import CropSides
from station.browser.pyramid import TILE_SIDE
from station.bus.commands import COMMANDS
from station.bus.messages import Status
from station.record.case_record import CaseRecord, FieldRecord
from station.record.reader import read_record
from station.record.waiting import waiting_pictures
from station.settings import Settings
from station.store.cases import Tally
from station.store.store import Store
from station.support.text import local_time, number, scale_text
from station.workflows.assessment import Assessment
from station.workflows.registry import DECLARATIONS

CASES_LISTED = 50


def table_of(settings: Settings) -> dict[str, Any]:
    """What holds for as long as the daemon runs."""
    declared = "attributes", "rectangle", "library_of_objects"
    return {
        "commands": COMMANDS,
        "workflows": {
            name: {each: getattr(declaration, each) for each in declared}
            for name, declaration in DECLARATIONS.items()
        },
        "workflow": settings.workflow,
        "objectives": settings.objectives,
        "scanner_gap_ms": settings.dashboard.scanner_gap_ms,
        "hands_off": bool(settings.handoff.to),
        "user": getpass.getuser(),
        "tile_side": TILE_SIDE,
    }


def state_of(store: Store, status: Status, crop_sides: CropSides) -> dict[str, Any]:
    capture = status.of("capture").values
    facts = "camera", "camera_lost", "automatic", "survey", "movable", "watches_folder"
    state = {name: capture.get(name) for name in facts}
    state["standing"] = [
        {"name": each.name, "text": each.detail if each.trouble else each.state}
        for each in status.services
        if each.trouble or each.state != "ready"
    ]
    with store.db.snapshot():
        state |= {"waiting": waiting_pictures(store), "waiting_count": store.arrivals.count_waiting()}
        if (case := store.cases.current()) is None:
            return state
        record = read_record(store, case.name)
        return state | {
            "record": _for_the_screen(record),
            "scales": {field.id: scale_text(field.mpp) for field in record.fields},
            "distances": [number(each.distance) for each in record.similar.neighbours],
            "crop_sides": crop_sides.of(store, record),
        }


def _for_the_screen(record: CaseRecord) -> CaseRecord:
    """Without the raw material, which is long, and which the page must derive nothing from."""
    fields: list[FieldRecord] = [
        msgspec.structs.replace(field, tally=Tally(), overlaps=[]) for field in record.fields
    ]
    return msgspec.structs.replace(record, assessment=Assessment(), fields=fields)


def listed_cases(store: Store, search: str, unsigned: bool, before: int | None) -> dict[str, Any]:
    cases = store.cases.search(search, "open" if unsigned else None, before=before, limit=CASES_LISTED + 1)
    shown = "id", "name", "patient", "workflow", "state", "diagnosis", "simulated"
    rows = [
        {name: getattr(case, name) for name in shown} | {"started": local_time(case.created)[:-3]}
        for case in cases[:CASES_LISTED]
    ]
    return {"cases": rows, "more": len(cases) > CASES_LISTED}
