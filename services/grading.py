"""Assesses cases whose fields are all measured, and has models trained in a child process."""

import os
import sqlite3
import subprocess
import sys
import time
from typing import Any

import msgspec

from services.base import Service
from services.pulse import Handover
from station.bus.messages import Event, Reply, Request
from station.casework.grader import Grader
from station.store.cases import Case, Search, Verdict
from station.support.processes import log_fault
from station.workflows.assessment import Assessment
from station.workflows.protocol import Specimen
from station.workflows.registry import NAMES, check_name

ASSESSMENT_BUDGET_S = 60.0


class Grading(Service):
    topics = ("field.measured", "field.failed", "case.changed", "library.trained")

    def __init__(self, handover: Handover) -> None:
        super().__init__(handover)
        self._grader = Grader(self.store)
        self._grader.assessor(self.settings.workflow).assess(Specimen([]))  # loads the model
        for name in NAMES:
            self.store.models.adopt_version(self._grader.assessor(name).workflow)
        self._trainer: tuple[subprocess.Popen[bytes], str, int] | None = None
        self._measured_field: int | None = None
        self._latency_ms: float | None = None

    def handle(self, request: Request) -> Reply:
        case = self.store.cases.current()
        workflow = check_name(request.workflow or (case.workflow if case else self.settings.workflow))

        def ask() -> Reply:
            self.store.models.ask_for_training(workflow)
            return Reply(f"Training on the {workflow} library")

        return self.store.journal.once(request, ask)

    def notice(self, event: Event) -> None:
        if event.topic == "field.measured":
            self._measured_field = event.field

    def work(self) -> bool:
        self._mind_training()
        if (case := self.store.cases.next_stale()) is None:
            return self._search()
        with self.pulse.job("assessment", ASSESSMENT_BUDGET_S):
            verdict = self._verdict(case)
        if self.store.cases.save_verdict(case, verdict):
            values = {
                "label": verdict.assessment.label,
                "count": verdict.assessment.count,
                "revision": case.revision,
            }
            self.publish(Event("case.assessed", case.name, max(verdict.tallies, default=None), values=values))
            if self._measured_field in verdict.tallies:
                field, self._measured_field = self.store.fields.get(self._measured_field), None
                if field and not field.generation:
                    self._latency_ms = round((time.time() - field.captured) * 1000)
        return True

    def _search(self) -> bool:
        """Finds the likes of a newly chosen object. The verdict stays, so a signed case may ask too."""
        if (case := self.store.cases.next_searching()) is None:
            return False
        with self.pulse.job("assessment", ASSESSMENT_BUDGET_S):
            found = self._verdict(case).assessment
        self.store.cases.save_search(case, Search(found.queried, found.neighbours))
        self.publish(Event("case.searched", case.name))
        return True

    def _verdict(self, case: Case) -> Verdict:
        try:
            return self._grader.verdict(case)
        except sqlite3.OperationalError:
            raise
        except Exception as error:
            log_fault(error)
            workflow = self._grader.assessor(case.workflow).workflow
            reason = f"the assessment failed with {type(error).__name__}"
            return Verdict(Assessment(reason=reason), workflow.method, workflow.version)

    def _mind_training(self) -> None:
        if self._trainer:
            process, workflow, asked = self._trainer
            if process.poll() is None:
                return
            if process.returncode:
                self.store.models.training_ended(workflow, asked, "training crashed: see the log")
                self.publish(Event("library.trained", text="Training crashed"))
            self._trainer = None
        if workflow_due := next(filter(self.store.models.training_due, NAMES), None):
            handover = msgspec.structs.replace(self.handover, name="training", parent_pid=os.getpid())
            asked = self.store.models.training_asked(workflow_due)
            command = [sys.executable, "-P", "-m", "services.training", workflow_due, str(asked)]
            self._trainer = subprocess.Popen(command, env=handover.environment()), workflow_due, asked

    def health(self) -> dict[str, Any]:
        detail = f"training on the {self._trainer[1]} library" if self._trainer else ""
        return {"detail": detail, "latency_ms": self._latency_ms, "training": bool(self._trainer)}


if __name__ == "__main__":
    Grading.main()
