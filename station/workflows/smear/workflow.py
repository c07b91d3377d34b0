"""The smear workflow: find and name each leukocyte, count them, and retrieve their likes."""

from collections.abc import Sequence

import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.assessment import Assessment
from station.workflows.protocol import Column, Measurements, Model, Objects, Reference, Specimen, Workflow
from station.workflows.smear import assessing, columns, model_fit, naming, networks
from station.workflows.smear.leukocytes import Leukocytes
from station.workflows.smear.model import Retrieval
from station.workflows.smear.settings import SmearSettings

_REVISION = 4  # of the code that segments and measures


class SmearWorkflow:
    """OpenCV, onnxruntime and numba are imported by the steps that use them."""

    name = "smear"
    objects_type: type[Objects] = Leukocytes
    features: tuple[Column, ...] = columns.SHOWN
    model_type: type[Model] = Retrieval

    def __init__(self, settings: SmearSettings) -> None:
        self.settings = settings
        self.method: str = settings.method
        self.columns: tuple[Column, ...] = columns.features(learned=self.method == "default")
        self.version = f"smear-{self.method}-{_REVISION}-{networks.fingerprint()}-{settings.library}"
        if self.method == "paper":
            self.version += f"-h{settings.colour_resolution:g}-t{settings.spatial_resolution:g}"

    def segment(self, frame: Frame, region: Region | None = None, added: Sequence[Region] = ()) -> Leukocytes:
        from station.workflows.smear.numbering import numbered
        from station.workflows.smear.segmentation import search

        found = search(frame, region, added)
        if self.method == "paper" and found.cells:
            from station.workflows.smear.paper.segmenter import resegmented

            found = resegmented(found, self.settings)
        return numbered(found)

    def measure(self, frame: Frame, objects: Objects) -> Measurements:
        from station.workflows.learning.colour import colour_statistics
        from station.workflows.smear.cell_values import measure_cell

        assert isinstance(objects, Leukocytes)
        ids, width = np.arange(1, len(objects.boxes) + 1, dtype=np.int32), len(self.columns)
        rows = [measure_cell(frame, objects, number)[:width] for number in ids.tolist()]
        values = np.array(rows, np.float32).reshape(len(ids), width)
        names = columns.CELL_TYPE.categories
        values[:, columns.TYPE_CODE] = [names.index(verdict.label) for verdict in naming.built_in(values)]
        colour = colour_statistics(frame.rgb)
        result = Measurements(
            ids, objects.boxes, values, frame.mpp, colour, objects.problem, columns=self.columns
        )
        if len(ids) and (objects.of_one_cell or self.settings.library != "patients"):
            result.subject = int(ids[np.hypot(*(result.centres - objects.middle).T).argmin()])
        return result

    def condense(self, reference: Reference, library_size: int) -> Reference:
        return reference  # every cell can be retrieved

    def fit(self, references: Sequence[Reference]) -> Model:
        return model_fit.fit(references, self.settings)

    def assess(self, specimen: Specimen, model: Retrieval | None) -> Assessment:
        return assessing.assess(specimen, model, self.settings)

    def sketch(self, measurements: Measurements, row: int) -> np.ndarray:
        """The (m, 2) outline of a nucleus, rebuilt from its 40 coefficients, in the picture's pixels."""
        return columns.rebuilt_outline(measurements.values[row])


def build(settings: SmearSettings) -> Workflow:
    return SmearWorkflow(settings)
