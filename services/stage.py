"""What segmentation and features share: a queue of fields, warm workflows, and giving up on a field."""

import logging
import sqlite3
from typing import ClassVar

from services.base import Service
from services.pulse import Handover
from station.bus.messages import Event
from station.casework.frames import load_frame
from station.errors import StationError
from station.imaging.frame import Frame
from station.store.fields import StoredField
from station.support.processes import log_fault
from station.workflows.protocol import Workflow
from station.workflows.registry import NAMES, build_slide, build_workflow

ATTEMPTS = 3
WARM_UP_S = 180.0  # the first start compiles kernels
WARM_UP_SIDE = 256


class Stage(Service):
    takes: ClassVar[str]  # the state of the fields that wait for this stage
    announces: ClassVar[str]

    def __init__(self, handover: Handover) -> None:
        super().__init__(handover)
        self.workflows = {name: build_workflow(name, self.settings) for name in NAMES}
        self._warm: set[str] = set()
        self._warm_current()

    def process(self, field: StoredField, frame: Frame, workflow: Workflow) -> bool:
        """Commits the stage's result; False if the field has moved on meanwhile."""
        raise NotImplementedError

    def rehearse(self, frame: Frame, workflow: Workflow) -> None:
        raise NotImplementedError

    def workflow(self, name: str) -> Workflow:
        """With its network loaded and its kernels compiled."""
        if name not in self._warm:
            with self.pulse.job("warm-up", WARM_UP_S):
                slide = build_slide(name)
                view = slide.view(0, 0, WARM_UP_SIDE, WARM_UP_SIDE, slide.mpp)
                self.rehearse(Frame(view, slide.mpp), self.workflows[name])
            self._warm.add(name)
        return self.workflows[name]

    def notice(self, event: Event) -> None:
        if event.topic == "case.changed":
            self._warm_current()

    def _warm_current(self) -> None:
        case = self.store.cases.current()
        self.workflow(case.workflow if case else self.settings.workflow)

    def work(self) -> bool:
        with self.store.db.snapshot():
            if (field := self.store.fields.next_in(self.takes)) is None:
                return False
            case = self.store.cases.by_id(field.case_id)
        workflow, job = self.workflow(case.workflow), f"field {field.id}.{field.generation}"
        try:
            if self.handover.crashed_in.count(job) >= ATTEMPTS:
                raise StationError(f"{self.handover.name} crashed on it {ATTEMPTS} times")
            with self.pulse.job(job, budget_s=20 + 5e-6 * field.width * field.height):
                if self.process(field, load_frame(self.store.pictures, field), workflow):
                    self.publish(Event(self.announces, case.name, field.id))
            return True
        except sqlite3.OperationalError:
            raise  # no fault of the field's
        except StationError as error:
            reason = str(error)
        except Exception as error:
            log_fault(error)
            reason = f"{self.handover.name} failed with {type(error).__name__}"
        logging.warning("a field has failed")
        self.store.fields.fail(field, reason)
        self.publish(Event("field.failed", case.name, field.id, reason))
        return True
