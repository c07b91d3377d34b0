"""The H&E workflow. Each step imports what it needs, so that a process loads only its own step's libraries."""

from collections.abc import Sequence

import msgspec
import numpy as np

from station.assessment import Assessment
from station.imaging.frame import Frame
from station.imaging.region import Region
from station.references.colour import colour_statistics
from station.tissue import assessing, fitting, network_version
from station.tissue.features import DEFAULT_FEATURES, PAPER_FEATURES
from station.tissue.model import TissueModel
from station.tissue.settings import TissueSettings
from station.workflow import Feature, Measurements, Model, Objects, Reference, Specimen, Workflow

REVISION = 1  # rises with any change to the features or to the paper's segmenter


def build(settings: TissueSettings) -> Workflow:
    return TissueWorkflow(settings)


class TissueWorkflow:
    name = "tissue"
    noun = ("nucleus", "nuclei")
    model_type: type[Model] = TissueModel

    def __init__(self, settings: TissueSettings) -> None:
        self.settings = settings
        self.method: str = settings.method
        # The network matters to the paper's method too: it finds the scale where that is unknown.
        self.version = f"{self.method}-{REVISION}-{network_version.VERSION}"
        self.features: Sequence[Feature] = PAPER_FEATURES if self.method == "paper" else DEFAULT_FEATURES

    def segment(self, frame: Frame, region: Region | None = None) -> Objects:
        """A region is treated as a picture of its own: nuclei cut by its edge are outlined, not measured."""
        if region is None:
            return self._segment(frame)
        height, width = frame.rgb.shape[:2]
        region = region.clipped(width, height)
        objects = self._segment(msgspec.structs.replace(frame, rgb=frame.rgb[region.slices].copy()))
        labels = np.zeros((height, width), np.int32)
        labels[region.slices] = objects.labels
        extras = objects.extras | {"region": np.array(msgspec.structs.astuple(region))}
        return msgspec.structs.replace(objects, labels=labels, extras=extras)

    def _segment(self, frame: Frame) -> Objects:
        if self.method == "paper":
            from station.tissue.paper_segmenter import segment_as_published

            return segment_as_published(frame)
        from station.tissue.segmenter import segment_nuclei

        return segment_nuclei(frame)

    def measure(self, frame: Frame, objects: Objects) -> Measurements:
        from station.tissue.measuring import default_values, paper_values
        from station.tissue.shape import take_census

        region = Region(*objects.extras.get("region", (0, 0, *objects.labels.shape[::-1])))
        rgb, labels = (
            np.ascontiguousarray(picture[region.slices]) for picture in (frame.rgb, objects.labels)
        )
        census = take_census(labels, rgb)
        mpp, unit = frame.mpp or objects.working_mpp, frame.mpp or 1.0
        assert mpp, "the segmenter estimates a scale where the frame has none"
        if not len(census.ids):
            values = np.empty((0, len(self.features)), np.float32)
        elif self.method == "paper":
            values = paper_values(rgb, labels, census, mpp, unit)
        else:
            values = default_values(
                rgb, labels, census, mpp, unit, objects.extras["embedding"][census.ids - 1]
            )
        boxes = census.boxes + np.array([region.x, region.y, 0, 0], np.int32)
        measurements = Measurements(
            census.ids, boxes, values, frame.mpp, colour_statistics(rgb), objects.problem
        )
        return measurements.only(census.inside(region.width, region.height))

    def fit(self, references: Sequence[Reference]) -> TissueModel:
        return fitting.fit(references, self.settings)

    def assess(self, specimen: Specimen, model: TissueModel | None) -> Assessment:
        return assessing.assess(specimen, model, self.settings)
