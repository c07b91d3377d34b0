"""Commands applied to a real store as the services apply them, with no daemon round them."""

import math
import uuid

from services.cases import HANDLERS
from station.bus.messages import Request
from station.casework.calibration import Shot
from station.casework.frames import load_frame
from station.casework.grader import Grader
from station.casework.intake import Intake
from station.casework.navigator import Navigator
from station.casework.survey import Survey
from station.imaging.encode import encode_png
from station.imaging.frame import Frame
from station.imaging.outlines import trace
from station.imaging.quality import judge
from station.record.reader import read_record
from station.store.fields import Drawing
from station.workflows.registry import build_slide, build_workflow


class Desk:
    def __init__(self, store):
        self.store, self.intake = store, Intake(store)
        self.navigator = Navigator(self.intake)

    def request(self, name, value=None, **arguments):
        current = self.store.cases.current()
        arguments = {"case": current and current.name, "user": "someone", "login": "someone", **arguments}
        return Request(name, value=value, id=uuid.uuid4().hex, via="test", deadline=math.inf, **arguments)

    def do(self, name, value=None, **arguments):
        request = self.request(name, value, **arguments)
        return self.store.journal.once(request, lambda: HANDLERS[name](self.store, request))

    def capture(self, x_um=0, seed=1, size=(256, 192), scaled=True, label=None, source="drawn.png"):
        slide = build_slide(self.store.cases.current().workflow, label, seed)
        return self.add(Frame(slide.view(x_um, 0, *size, slide.mpp), slide.mpp if scaled else None), source)

    def add(self, frame, source="drawn.png"):
        case, intake, request = self.store.cases.current(), self.intake, self.request("capture")
        candidate, picture = (
            intake.examine(case, Shot(frame, source)),
            self.store.pictures.put(encode_png(frame.rgb)),
        )
        return self.store.journal.once(request, lambda: intake.add(request, candidate, picture)).field

    def watch(self, frames, survey=False):
        """Follows live frames as the capture service does. Gives the times of those that a survey kept."""
        surveyor, times, examine = Survey(self.store, self.intake, self.navigator), [], self.intake.examine
        examined = []
        self.intake.examine = lambda case, shot, lead: (
            examined.append(shot.frame.taken) or examine(case, shot, lead)
        )
        for frame in frames:
            case, quality = self.store.cases.current(), judge(frame)
            self.navigator.follow(case, frame, quality)
            if survey and surveyor.consider(case, frame, Shot(frame, "camera"), quality):
                times.append(examined[-1])
        del self.intake.examine
        return times

    def record(self):
        """Does what the stages and grading would."""
        fields = self.store.fields
        while field := fields.next_in("captured"):
            workflow = build_workflow(self.store.cases.by_id(field.case_id).workflow, self.store.settings)
            frame = load_frame(self.store.pictures, field)
            objects = workflow.segment(frame, field.region, field.added)
            fields.save_objects(field, objects, Drawing(trace(objects.labels)), workflow.version)
            fields.save_measurements(fields.get(field.id), workflow.measure(frame, objects))
        while case := self.store.cases.next_stale():
            self.store.cases.save_verdict(case, Grader(self.store).verdict(case))
        return read_record(self.store, self.store.cases.current().name)

    def ids(self, field_id):
        self.record()
        return self.store.fields.measurements(field_id).ids.tolist()
