"""Measures outlined fields."""

from services.stage import Stage
from station.imaging.frame import Frame
from station.store.fields import StoredField
from station.workflows.protocol import Workflow


class Features(Stage):
    topics = ("field.segmented", "case.changed")
    takes, announces = "segmented", "field.measured"

    def rehearse(self, frame: Frame, workflow: Workflow) -> None:
        workflow.measure(frame, workflow.segment(frame))

    def process(self, field: StoredField, frame: Frame, workflow: Workflow) -> bool:
        objects = self.store.fields.objects(field.id, workflow.objects_type)
        if objects is None or field.version != workflow.version:
            with self.store.db.transaction():
                self.store.fields.start_again(field)
            return False
        return self.store.fields.save_measurements(field, workflow.measure(frame, objects))


if __name__ == "__main__":
    Features.main()
