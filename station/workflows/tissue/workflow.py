"""The H&E workflow. Each step imports what it needs, so a process loads only its own step's libraries."""

from collections.abc import Sequence

import msgspec
import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.assessment import Assessment
from station.workflows.protocol import Column, Measurements, Model, Objects, Reference, Specimen, Workflow
from station.workflows.tissue import assessing, model_fit, network_version
from station.workflows.tissue.figures import METHODS, shown_columns
from station.workflows.tissue.model import TissueModel
from station.workflows.tissue.objects import TissueObjects
from station.workflows.tissue.settings import TissueSettings

REVISION = 6  # rises with any change to the features or to the paper's segmenter


def build(settings: TissueSettings) -> Workflow:
    return TissueWorkflow(settings)


class TissueWorkflow:
    name = "tissue"
    objects_type: type[Objects] = TissueObjects
    model_type: type[Model] = TissueModel

    def __init__(self, settings: TissueSettings) -> None:
        self.settings = settings
        self.method: str = settings.method
        # The network matters to the paper's method too: it finds the scale where that is unknown.
        self.version = f"{self.method}-{REVISION}-{network_version.VERSION}"
        self.columns: tuple[Column, ...] = METHODS[self.method].columns
        self.features: tuple[Column, ...] = shown_columns(METHODS[self.method].figures)

    def segment(self, frame: Frame, region: Region | None = None, added: Sequence[Region] = ()) -> Objects:
        """A region is treated as a picture of its own: nuclei cut by its edge are outlined, not measured."""
        if region is None:
            return self._segment(frame)
        height, width = frame.rgb.shape[:2]
        region = region.clipped(width, height)
        objects = self._segment(msgspec.structs.replace(frame, rgb=frame.rgb[region.slices].copy()))
        labels = np.zeros((height, width), np.int32)
        labels[region.slices] = objects.labels
        return msgspec.structs.replace(objects, labels=labels, region=region)

    def _segment(self, frame: Frame) -> TissueObjects:
        if self.method == "paper":
            from station.workflows.tissue.paper.segmenter import segment_as_published

            return segment_as_published(frame)
        from station.workflows.tissue.segmenter import segment_nuclei

        return segment_nuclei(frame)

    def measure(self, frame: Frame, objects: Objects) -> Measurements:
        from station.workflows.tissue.nucleus_values import measure

        assert isinstance(objects, TissueObjects)
        return measure(frame, objects, METHODS[self.method])

    def sketch(self, measurements: Measurements, row: int) -> None:
        return None

    def condense(self, reference: Reference, library_size: int) -> Reference:
        return model_fit.condense(reference, library_size, METHODS[self.method])

    def fit(self, references: Sequence[Reference]) -> TissueModel:
        return model_fit.fit(references, self.settings)

    def assess(self, specimen: Specimen, model: TissueModel | None) -> Assessment:
        return assessing.assess(specimen, model, self.settings)
