"""The smear workflow: find each leukocyte, retrieve its likes, suggest a class."""

from collections.abc import Sequence

import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.assessment import Assessment
from station.workflows.protocol import Column, Measurements, Model, Objects, Reference, Specimen, Workflow
from station.workflows.smear import cell_classes, columns, model_fit, networks
from station.workflows.smear.model import Retrieval
from station.workflows.smear.settings import SmearSettings

_REVISION = 1  # of the code that segments and measures


class SmearWorkflow:
    """OpenCV, onnxruntime and numba are imported by the steps that use them."""

    name = "smear"
    objects_type: type[Objects] = Objects
    model_type: type[Model] = Retrieval

    def __init__(self, settings: SmearSettings) -> None:
        self.settings = settings
        self.method: str = settings.method
        self.columns: tuple[Column, ...] = columns.features(learned=self.method == "default")
        if self.method == "default":
            parts = networks.fingerprint("finder", "outliner", "descriptor")
        else:
            resolutions = f"h{settings.colour_resolution:g}-t{settings.spatial_resolution:g}"
            parts = f"{networks.fingerprint('finder', 'outliner')}-{resolutions}"
        self.version = f"smear-{self.method}-{_REVISION}-{parts}"

    def segment(self, frame: Frame, region: Region | None = None, added: Sequence[Region] = ()) -> Objects:
        from station.workflows.smear.segmentation import as_objects, search

        found = search(frame, region)
        if self.method == "paper" and found.cells:
            from station.workflows.smear.paper.segmenter import resegmented

            found = resegmented(frame.rgb, found, self.settings)
        return as_objects(found, frame.rgb.shape)

    def measure(self, frame: Frame, objects: Objects) -> Measurements:
        from station.workflows.learning.colour import colour_statistics
        from station.workflows.smear.cell_values import measure_cell

        boxes = objects.extras["boxes"]
        ids = np.arange(1, len(boxes) + 1, dtype=np.int32)
        rows = [
            measure_cell(frame, objects, number, learned=self.method == "default") for number in ids.tolist()
        ]
        values = np.array(rows, np.float32).reshape(len(ids), len(self.columns))
        result = Measurements(ids, boxes, values, frame.mpp, colour_statistics(frame.rgb), objects.problem)
        result.columns = self.columns
        if len(ids) and (objects.extras["of_one_cell"][0] or self.settings.library != "patients"):
            result.subject = int(ids[np.hypot(*(result.centres - objects.extras["middle"]).T).argmin()])
        return result

    def condense(self, reference: Reference, library_size: int) -> Reference:
        return reference  # every cell can be retrieved

    def fit(self, references: Sequence[Reference]) -> Model:
        return model_fit.fit(references, self.settings)

    def assess(self, specimen: Specimen, model: Retrieval | None) -> Assessment:
        return cell_classes.assess(specimen, model, self.settings.enough_cells)

    def sketch(self, measurements: Measurements, row: int) -> np.ndarray:
        """The (m, 2) outline of a nucleus, rebuilt from its 40 coefficients, in the picture's pixels."""
        return columns.rebuilt_outline(measurements.values[row])


def build(settings: SmearSettings) -> Workflow:
    return SmearWorkflow(settings)
