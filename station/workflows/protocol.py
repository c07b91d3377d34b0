"""The protocol that services, the command line and validation call, and the data it passes."""

from collections.abc import Sequence
from typing import Any, Protocol

import msgspec
import numpy as np

from station.imaging.frame import Frame
from station.imaging.region import Region
from station.workflows.assessment import Assessment, Query

NUCLEUS = 2  # in `Objects.parts`, where cytoplasm is 1
TYPE = "type"  # the categorical column that names each object's type, where a workflow has one


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    """One column of `Measurements.values`."""

    name: str
    length_power: int = 0  # 1 for a length, 2 for an area: in µm where the scale is known, else in pixels
    shown: bool = True  # False for a coordinate of a descriptor, which means nothing to a person
    title: str = ""  # what every screen and report calls it; empty for its name
    meaning: str = ""  # one line
    categories: tuple[str, ...] = ()  # with these, a value is the index of one, or NaN for none

    @property
    def label(self) -> str:
        return self.title or self.name.replace("_", " ")

    def unit(self, mpp: float | None) -> str:
        return ("", "µm", "µm²")[self.length_power] if mpp else ("", "px", "px²")[self.length_power]

    def key(self, mpp: float | None) -> str:
        """The name with its unit, as in `area_um2` and `area_px2`."""
        length = "_um" if mpp else "_px"
        return self.name + ("", length, length + "2")[self.length_power]


class Objects(msgspec.Struct):
    """The nuclei or cells of one picture, in its own pixels. A workflow's subclass adds its by-products."""

    labels: np.ndarray  # (height, width) int32: 0 is background, objects are 1 to n
    parts: np.ndarray | None = None  # (height, width) uint8: 1 cytoplasm, 2 nucleus
    working_mpp: float | None = None  # the scale worked at: the frame's, or else an estimate
    problem: str | None = None  # why this picture must not lead to a suggestion


class Measurements(msgspec.Struct):
    """One row an object."""

    ids: np.ndarray  # (n,) int32, as in Objects.labels
    boxes: np.ndarray  # (n, 4) int32: x, y, width, height
    values: np.ndarray  # (n, len(columns)) float32
    mpp: float | None  # the frame's; None means that sizes are in pixels
    colour: list[float]  # a few statistics of the whole picture's colour, for the colour-alone baseline
    problem: str | None = None
    subject: int | None = None  # the one object that a library row means; None for all of them
    columns: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()  # what a person should know, such as that a bubble was left out

    def column(self, name: str) -> np.ndarray | None:
        """The values of the column of that name, if there is one."""
        names = [column.name for column in self.columns]
        return self.values[:, names.index(name)] if name in names else None

    def categories(self, name: str) -> list[str | None]:
        """Each row's entry in a categorical column; all None if there is no such column."""
        if (codes := self.column(name)) is None:
            return [None] * len(self.ids)
        names = next(column.categories for column in self.columns if column.name == name)
        return [names[int(code)] if code >= 0 else None for code in codes.tolist()]

    @property
    def sound(self) -> bool:
        """Whether it holds objects that may count."""
        return len(self.ids) > 0 and not self.problem

    @property
    def centres(self) -> np.ndarray:
        return self.boxes[:, :2] + self.boxes[:, 2:] / 2

    def only(self, rows: np.ndarray) -> "Measurements":
        return msgspec.structs.replace(
            self, ids=self.ids[rows], boxes=self.boxes[rows], values=self.values[rows]
        )


class Field(msgspec.Struct):
    """A measured picture, less whatever was excluded or already counted."""

    id: int
    measurements: Measurements
    corrections: dict[int, str] = {}  # object id: the class that a person gave it or accepted
    marks: dict[str, dict[int, bool]] = {}  # by `Mark.name`: each object that a person said yes or no to


class Digest(msgspec.Struct):
    """The base of what `Workflow.condense` keeps of a reference's objects."""


class Specimen(msgspec.Struct):
    """A case to assess."""

    fields: list[Field]
    patient: str | None = None  # references of this patient stay unseen
    query: Query = Query()
    detail: bool = True  # False when only label, reason and scores are read, as in validation
    digest: Digest | None = None  # that of a condensed reference
    of_one_label: bool = False  # its objects are said to share one, as the rows of a table's case do
    inputs: dict[str, float] = {}  # by `Input.name`: what a person typed in


class Reference(msgspec.Struct):
    """A confirmed case."""

    id: int
    label: str
    patient: str  # never empty: a reference without a patient id has one of its own
    fields: list[Field]
    digest: Digest | None = None  # with one, `fields` holds only a sample of the objects


class Model(msgspec.Struct, kw_only=True):
    """The base of what `fit` returns. It is stored with `station.support.packing`."""

    classes: list[str]
    notes: list[str] = []  # what was chosen in fitting, as sentences
    labels_objects: bool = False  # the classes are of single cells, not of whole cases


class Workflow(Protocol):
    """Built once, from its settings. Building is cheap: networks and kernels load on first use."""

    name: str
    method: str
    version: str  # changes with anything that changes measurements; only equal versions are compared
    columns: tuple[Column, ...]  # of what `measure` gives
    features: tuple[Column, ...]  # all that `Assessment.features` may hold, each under its `Column.key`
    objects_type: type[Objects]
    model_type: type[Model]

    def segment(self, frame: Frame, region: Region | None = None, added: Sequence[Region] = ()) -> Objects:
        """Only what lies in `region`. Each of `added` is a rectangle round an object that must be there."""

    def measure(self, frame: Frame, objects: Objects) -> Measurements: ...

    def sketch(self, measurements: Measurements, row: int) -> np.ndarray | None:
        """The (m, 2) outline that an object's shape values describe, in the picture's pixels, if they do."""

    def condense(self, reference: Reference, library_size: int) -> Reference:
        """No more of a reference than `fit` and validation need, so that a large library fits in memory."""

    def fit(self, references: Sequence[Reference]) -> Model:
        """Every choice is made inside these references. Raises StationError if they cannot make a model."""

    def assess(self, specimen: Specimen, model: Any | None) -> Assessment:
        """`model` is what `fit` returned; with None there is a count, a summary and the reason."""
