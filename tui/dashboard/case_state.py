"""The case on screen, as it is read from the store."""

from collections.abc import Sequence

import msgspec

from station.casework.view import CaseView, view_case
from station.errors import StationError
from station.store.store import Store
from station.support.text import counted
from station.workflows.protocol import Column
from station.workflows.registry import build_workflow, declaration_of


class Shown(msgspec.Struct):
    view: CaseView
    current: bool  # False for a case picked from the list while another is at the microscope
    classes: list[str]
    noun: tuple[str, str]
    features: Sequence[Column]

    @property
    def name(self) -> str:
        return self.view.case.name

    def counted(self, number: int) -> str:
        return counted(number, *self.noun)


def read_shown(store: Store, picked: str | None) -> Shown | None:
    """The picked case while it exists, or else the current one."""
    current = store.cases.current()
    case = (store.cases.find(picked) if picked else None) or current
    if case is None:
        return None
    try:
        view = view_case(store, case.name)
    except StationError:  # deleted this instant
        return None
    workflow = build_workflow(case.workflow, store.settings, view.verdict.method if view.verdict else None)
    is_current = current is not None and current.id == case.id
    return Shown(
        view, is_current, store.classes(case.workflow), declaration_of(workflow.name).noun, workflow.columns
    )
