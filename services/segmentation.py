"""Outlines captured fields, and live frames between them."""

import os
import threading
import time
from typing import Any

from services.pulse import Handover
from services.stage import ATTEMPTS, Stage
from station.bus.live import LiveFrame
from station.bus.sockets import Inbox, NewestOut
from station.casework.preview import Preview
from station.imaging.frame import Frame
from station.imaging.outlines import trace
from station.store.fields import Drawing, StoredField
from station.support.inference import share_networks_between
from station.support.processes import log_fault
from station.workflows.protocol import NUCLEUS, Workflow

LIVE_BUDGET_S = 10.0
LONGEST_LIVE_GAP_S = 0.2
STALE_S = 1.0


class Segmentation(Stage):
    topics = ("field.captured", "case.changed")
    takes, announces = "captured", "field.segmented"

    def __init__(self, handover: Handover) -> None:
        share_networks_between(min(2, len(os.sched_getaffinity(0))))
        super().__init__(handover)
        for workflow in self.workflows.values():
            self.store.fields.adopt_version(workflow.name, workflow.version)
        self._preview, self._outlined_at = Preview(self.wake), 0.0
        if handover.crashed_in[-ATTEMPTS:] == ["live"] * ATTEMPTS:
            self._preview.suspend()
        ends = self.bus.newest_in("frames", LiveFrame), self.bus.newest_out("views")
        threading.Thread(target=self._show_for_ever, args=ends, daemon=True).start()

    def rehearse(self, frame: Frame, workflow: Workflow) -> None:
        workflow.segment(frame)

    def process(self, field: StoredField, frame: Frame, workflow: Workflow) -> bool:
        objects = workflow.segment(frame, field.region, field.added)
        nuclei = None if objects.parts is None else trace(objects.labels * (objects.parts == NUCLEUS))
        drawing = Drawing(trace(objects.labels), nuclei)
        return self.store.fields.save_objects(field, objects, drawing, workflow.version)

    def work(self) -> bool:
        busy = super().work()
        # Fields come first, but a survey brings them without end, and its operator steers by the view.
        due = not busy or time.monotonic() - self._outlined_at > LONGEST_LIVE_GAP_S
        if due and (live := self._preview.wanted):
            workflow = self.workflow(live.workflow)
            with self.pulse.job("live", LIVE_BUDGET_S):
                self._preview.outline(live, workflow)
            self._outlined_at = time.monotonic()
        return busy

    def _show_for_ever(self, frames: Inbox[LiveFrame], views: NewestOut) -> None:
        while True:
            live = frames.take(timeout_s=60)
            if live and live.workflow in self.workflows and time.monotonic() - live.frame.taken < STALE_S:
                try:
                    views.send(self._preview.show(live))
                except Exception as error:  # one bad frame must not end the live view
                    log_fault(error)

    def health(self) -> dict[str, Any]:
        if self._preview.suspended:
            return {"detail": "live outlines are suspended after repeated failures", "trouble": True}
        return {"live_fps": self._preview.frames_per_s()}


if __name__ == "__main__":
    Segmentation.main()
